/** What a server's flows tell their host: the levels of log lines, and their health. */
import { join } from 'path';
import { Client } from '@opensearch-project/opensearch';
import { config } from '../../common/config';
import { inProject } from '../../scripts/lib/project';
import { Engine } from '../../server/engine/engine';
import { Flows } from '../../server/engine/flows/flows';
import { flowOf } from '../../server/engine/flows/forms';
import { connect } from '../../server/standalone/session';
import { eventually, QUICK } from '../support/flows';
import { newFolder, newName, put } from '../support/loading';
import { OPENSEARCH_URL, systemIndexName } from '../support/opensearch';

test('a corrupt file is logged as an error with its flow and cause, and the host hears of it', async () => {
  const [top, name, client] = [newFolder(), newName(), new Client({ node: OPENSEARCH_URL })];
  put(join(top, 'a.parquet'), 'not parquet');
  const [infos, errors, health] = [[], [], []];
  const engine = new Engine({
    config: config.parse({ ledgerIndex: systemIndexName() }),
    roots: { top },
    workerFile: inProject('dist/worker.js'),
    logger: { info: (line) => infos.push(line), error: (line) => errors.push(line) },
  });
  const flows = new Flows(engine);
  flows.serve(
    () => ({ client }),
    (count) => health.push(count),
  );
  try {
    const caller = await connect({ url: OPENSEARCH_URL });
    const flow = { name, source: { ...QUICK, root: 'top' }, destinations: [{ type: 'index', index: name }] };
    await flows.save(caller, flowOf({ flow }));
    await flows.start(caller, name, 'continuous');
    await eventually(
      () => health.at(-1),
      (count) => expect(count).toBe(1),
    );
    expect(errors).toContainEqual(
      expect.stringMatching(`Flow ${name}: "a.parquet" failed .*not a Parquet file`),
    );
    expect(infos).toContainEqual(expect.stringContaining(`Flow ${name}: started by`));
  } finally {
    await flows.close();
    await engine.stop();
    await client.close();
  }
});
