import { readFiles } from '../../../server/engine/worker/read_files';

/** Stands for a worker that gives each file two chunks, in steps of two events, and dies where `crashes` says. */
function threadThat(crashes) {
  let events = [];
  return {
    stopped: false,
    async call(job, start) {
      if (job === 'stopReading') return void (this.stopped = true);
      if (start) {
        events = start.files.flatMap(({ part: { path: name } }, file) => [
          { file, chunk: { name: `${name}1`, bytes: [], ends: [] } },
          { file, chunk: { name: `${name}2`, bytes: [], ends: [] } },
          { file, end: {} },
        ]);
      }
      const step = events.splice(0, 2);
      if (step.some(({ chunk }) => crashes(chunk?.name))) throw new Error('trap');
      return { events: step };
    },
  };
}

const FILES = ['a', 'b', 'c', 'd', 'e'];
const JOB = { files: FILES.map((path) => ({ part: { path } })), fields: [] };

async function read(thread) {
  const seen = FILES.map(() => []);
  for await (const { file, chunk, end } of readFiles(thread, JOB))
    seen[file].push(chunk?.name ?? end.problem ?? 'end');
  return seen;
}

const whole = (name) => [`${name}1`, `${name}2`, 'end'];

test.each(FILES.flatMap((name) => [`${name}1`, `${name}2`]))(
  'a crash at %s fails that file alone',
  async (bad) => {
    const seen = await read(threadThat((chunk) => chunk === bad));
    const [failed] = seen.splice(FILES.indexOf(bad[0]), 1);
    expect([['trap'], [`${bad[0]}1`, 'trap']]).toContainEqual(failed);
    expect(seen).toEqual(FILES.filter((name) => name !== bad[0]).map(whole));
  },
);

test('a crash that does not repeat costs no file, and repeats no chunk', async () => {
  let crashes = 0;
  expect(await read(threadThat((chunk) => chunk === 'b2' && crashes++ === 0))).toEqual(FILES.map(whole));
});

test('the worker closes its file when the reader leaves early', async () => {
  const thread = threadThat(() => false);
  const events = readFiles(thread, JOB)[Symbol.asyncIterator]();
  await events.next();
  await events.return();
  expect(thread.stopped).toBe(true);
});
