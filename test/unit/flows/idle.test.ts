import fs from 'fs';
import { flow } from '../../../common/flows';
import { scratchFolder } from '../../../scripts/lib/cache';
import { IdleCheck } from '../../../server/engine/flows/running/idle';
import { fingerprintOf, look } from '../../../server/engine/worker/thread/watch';

/** `poll` says whether it listed the folder. */
async function idleFolder(settings = {}) {
  const directory = scratchFolder('idle');
  const at = (path) => `${directory}/${path}`;
  fs.mkdirSync(at('in/sub'), { recursive: true });
  for (const path of ['in/a.csv', 'in/sub/b.csv', 'target.csv']) fs.writeFileSync(at(path), 'n\n1\n');
  fs.symlinkSync(at('target.csv'), at('in/link.csv'));
  const given = { type: 'folder', directory: 'in', recursive: true, fileFilter: '.*', ...settings };
  const { source } = flow.parse({ name: 'f', source: given, destinations: [{ type: 'index' }] });
  const check = new IdleCheck({ call: async (_, visits) => fingerprintOf(visits) });
  async function poll() {
    let listed = false;
    await check.listIfChanged(async () => {
      listed = true;
      return (await look({ store: { kind: 'local', directory }, path: 'in' }, source, [], 10)).visits;
    });
    return listed;
  }
  expect([await poll(), await poll()]).toEqual([true, true]);
  return { at, poll };
}

/** To the same size, and again until the file system's clock has moved. */
function rewrite(path) {
  const { ctimeMs } = fs.statSync(path);
  do {
    fs.writeFileSync(path, 'n\n2\n');
  } while (fs.statSync(path).ctimeMs === ctimeMs);
}

test.each([
  ['a file that is rewritten in place', (at) => rewrite(at('in/sub/b.csv'))],
  ["a link's target that is rewritten", (at) => rewrite(at('target.csv'))],
  ['a file that grows', (at) => fs.appendFileSync(at('in/a.csv'), '2\n')],
  ['a new file', (at) => fs.writeFileSync(at('in/sub/c.csv'), '')],
  ['a file that has gone', (at) => fs.rmSync(at('in/a.csv'))],
])('an idle folder is not listed again until it has %s', async (_, change) => {
  const { at, poll } = await idleFolder();
  expect([await poll(), await poll()]).toEqual([false, false]);
  change(at);
  expect(await poll()).toBe(true);
});

test('a folder is listed while a file waits to be old enough', async () => {
  const { poll } = await idleFolder({ minAge: '1h' });
  expect(await poll()).toBe(true);
});
