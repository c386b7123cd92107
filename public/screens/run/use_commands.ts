import { useState } from 'react';
import type { RunReport } from '../../../common/report';
import { useApi } from '../../api_client';
import type { Input } from '../../api_client';
import { useAction } from '../../hooks/use_action';

export type Commands = ReturnType<typeof useCommands>;

/** What the parts of a run's screen take. */
export interface RunProps {
  report: RunReport;
  commands: Commands;
}

/** What the user can do to a run. One at a time: they share `busy` and `error`. */
export function useCommands(run: string, onAccepted: () => void) {
  const api = useApi();
  const { start, busy, error } = useAction((answer: Promise<unknown>) => answer.then(onAccepted));
  const [retried, setRetried] = useState(false);
  return {
    busy,
    /** Retry has been accepted since the screen was opened. */
    retried,
    error,
    reload: onAccepted,
    cancel: () => start(api.call('cancelRun', { run })),
    resume: (choice?: Omit<Input<'resumeRun'>, 'run'>) => start(api.call('resumeRun', { run, ...choice })),
    retry: () => start(api.call('retryRun', { run }).then(() => setRetried(true))),
    undo: () => start(api.call('undoRun', { run })),
  };
}
