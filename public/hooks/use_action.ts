import { useEffect, useRef, useState } from 'react';

/** Work that the user starts, with its outcome. */
export function useAction<Arguments extends unknown[], Result>(
  work: (...args: Arguments) => Promise<Result>,
) {
  const [state, setState] = useState<{ busy?: boolean; result?: Result; error?: unknown }>({});
  const mounted = useRef(true);
  useEffect(() => () => void (mounted.current = false), []);

  async function start(...args: Arguments) {
    setState({ busy: true });
    const outcome = await work(...args).then(
      (result) => ({ result }),
      (error: unknown) => ({ error }),
    );
    if (mounted.current) setState(outcome);
  }
  return { ...state, start };
}
