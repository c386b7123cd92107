import { readFiles } from '../../../server/engine/worker/read_files';

/** Stands for a worker that gives each file two chunks, in steps of two events, and dies where `crashes` says. */
function threadThat(crashes) {
  let events = [];
  return {
    stopped: false,
    async call(job, start) {
      if (job === 'stopReading') return void (this.stopped = true);
      if (start) {
        events = start.files.flatMap((name, file) => [
          { file, chunk: `${name}1` },
          { file, chunk: `${name}2` },
          { file, end: {} },
        ]);
      }
      const step = events.splice(0, 2);
      if (step.some(({ chunk }) => crashes(chunk))) throw new Error('trap');
      return { events: step };
    },
  };
}

const FILES = ['a', 'b', 'c', 'd', 'e'];

async function read(thread) {
  const seen = FILES.map(() => []);
  for await (const { file, chunk, end } of readFiles(thread, { files: FILES }))
    seen[file].push(chunk ?? end.problem ?? 'end');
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
  const events = readFiles(thread, { files: FILES })[Symbol.asyncIterator]();
  await events.next();
  await events.return();
  expect(thread.stopped).toBe(true);
});
