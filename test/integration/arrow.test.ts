import { join } from 'path';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { cli } from '../support/cli';
import { countOf } from '../support/flows';
import { newFolder, newName, put } from '../support/loading';

test('a folder of Arrow files and streams loads with proof, and only once', async () => {
  const [folder, index] = [newFolder(), newName()];
  const table = (...ids) => tableFromArrays({ id: BigInt64Array.from(ids), site: ids.map(() => 'north') });
  put(join(folder, 'a.feather'), Buffer.from(tableToIPC(table(1n, 2n ** 53n + 1n), 'file')));
  put(join(folder, 'b.arrows'), Buffer.from(tableToIPC(table(3n), 'stream')));
  for (let run = 0; run < 2; run++) {
    const { code, stderr } = await cli(['load', folder, '--format', 'arrow', '--index', index]);
    expect([code, code ? stderr : '', await countOf(index)]).toEqual([0, '', 3]);
  }
  expect((await cli(['verify', index])).code).toBe(0);
});
