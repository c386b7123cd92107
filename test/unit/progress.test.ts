import { Progress } from '../../server/standalone/progress';

test('with no terminal, progress is a line now and then, and never the same one twice', () => {
  const { isTTY } = process.stderr;
  process.stderr.isTTY = false;
  const printed = jest.spyOn(console, 'error').mockImplementation(() => undefined);
  const clock = jest.spyOn(performance, 'now');
  const progress = new Progress();
  for (const [seconds, created] of [
    [0, 0],
    [6, 0],
    [7, 1],
    [8, 2],
    [13, 3],
  ]) {
    clock.mockReturnValue(seconds * 1000);
    const totals = { rows: 3, created, updated: 0, existing: 0, filtered: 0, rejected: 0 };
    progress.update({ status: 'running', totals } as never);
  }
  progress.stop();
  const lines = printed.mock.calls.flat();
  jest.restoreAllMocks();
  process.stderr.isTTY = isTTY;
  expect(lines).toEqual(['running 0 of 3 rows', 'running 1 of 3 rows', 'running 3 of 3 rows']);
});
