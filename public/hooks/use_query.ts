import { useEffect, useState } from 'react';
import type { Api } from '../../common/api';
import { useApi } from '../api_client';
import type { Input, ApiOutput } from '../api_client';

const POLL_MS = 700;

export interface Query<Data> {
  /** The latest answer. It stays while the next one is awaited, and after that one fails. */
  data?: Data;
  error?: unknown;
  loading: boolean;
  reload(): void;
}

/** Asks whenever `input` or `version` changes, and again and again while `pollWhile` holds for the latest answer. */
export function useQuery<Name extends keyof Api>(
  name: Name,
  input: Input<Name>,
  pollWhile?: (data: ApiOutput<Name>) => boolean,
  version?: unknown,
): Query<ApiOutput<Name>> {
  const api = useApi();
  const [reloads, setReloads] = useState(0);
  const question = JSON.stringify([name, input, version, reloads]);
  const [state, setState] = useState<{ question?: string; data?: ApiOutput<Name>; error?: unknown }>({});

  useEffect(() => {
    const controller = new AbortController();
    let { data } = state;
    let timer: number | undefined;
    async function ask() {
      let error: unknown;
      try {
        data = await api.call(name, input, { signal: controller.signal });
      } catch (failure) {
        error = failure;
      }
      if (controller.signal.aborted) return;
      setState({ question, data, error });
      if (data && pollWhile?.(data)) timer = window.setTimeout(ask, POLL_MS);
    }
    void ask();
    return () => {
      controller.abort();
      window.clearTimeout(timer);
    };
    // eslint-disable-next-line react-hooks/exhaustive-deps -- `question` stands for the input, by value
  }, [api, question]);

  const loading = state.question !== question;
  return {
    data: state.data,
    error: loading ? undefined : state.error,
    loading,
    reload: () => setReloads((count) => count + 1),
  };
}
