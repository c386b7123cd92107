import { execFileSync, spawnSync } from 'child_process';
import { cpSync, renameSync, symlinkSync } from 'fs';
import { join } from 'path';
import { inProject } from '../../scripts/lib/project';
import { LEDGER } from '../support/cli';
import { newFolder, newName, parquet, put, valuesOf } from '../support/loading';
import { OPENSEARCH_URL } from '../support/opensearch';

/** A copy of the command line whose threads die of any job that `dooms` accepts, if it names `poison.parquet`. */
function commandThatCrashes(dooms) {
  const dist = newFolder();
  cpSync(inProject('dist'), dist, { recursive: true });
  renameSync(join(dist, 'worker.js'), join(dist, 'real_worker.js'));
  put(
    join(dist, 'worker.js'),
    `require('worker_threads').parentPort.on('message', ({ job, input }) => {
      if (JSON.stringify(input).includes('poison.parquet') && ${dooms}) process.exit(1);
    });
    require('./real_worker.js');`,
  );
  return join(dist, 'cli.js');
}

test.each([
  ['planned', `job !== 'scan'`],
  ['hashed', `job === 'read'`],
  ['decoded', `job === 'read' && input[0].fields.length > 0`],
])('a file that kills its thread while it is %s fails alone, as do unreadable ones', async (_, dooms) => {
  const [index, folder] = [newName(), newFolder()];
  for (const name of ['a', 'b', 'poison', 'y', 'z']) parquet({ v: [name] }, join(folder, `${name}.parquet`));
  symlinkSync('nowhere', join(folder, 'link.parquet'));
  execFileSync('mkfifo', [join(folder, 'pipe.parquet')]);

  const options = ['--index', index, '--url', OPENSEARCH_URL, '--ledger', LEDGER, '--json'];
  const { status, stdout } = spawnSync(
    process.execPath,
    [commandThatCrashes(dooms), 'load', '.', ...options],
    { cwd: folder },
  );
  const failed = JSON.parse(String(stdout)).files.filter((file) => file.status !== 'loaded');
  expect([status, failed]).toMatchObject([
    1,
    ['link', 'pipe', 'poison'].map((name) => ({
      path: `${name}.parquet`,
      status: 'failed',
      reason: expect.any(String),
    })),
  ]);
  expect(await valuesOf(index, 'v')).toEqual(['a', 'b', 'y', 'z']);
});
