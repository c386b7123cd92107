/** @needs azure */
import { readFileSync } from 'fs';
import { join } from 'path';
import { stringify } from 'yaml';
import { cli } from '../support/cli';
import { countOf } from '../support/flows';
import { IRIS, newFolder, newName, put as putFile } from '../support/loading';
import { startAzure } from '../support/stores';
import { imported, link, part, put } from '../unit/flows/nifi_definitions';

let host;
beforeAll(async () => (host = await startAzure()));
afterAll(() => host.stop());

test('an imported flow loads the Parquet blobs of each folder into the index of its name, once', async () => {
  const [root, one, two] = [await host.newRoot(), newName(), newName()];
  await root.put(`${one.toUpperCase()}/2024/a.parquet`, readFileSync(IRIS));
  await root.put(`${two}/b.parquet`, readFileSync(IRIS));
  await root.put(`${two}/_SUCCESS`, '');
  const processors = [
    part('ListAzureBlobStorage_v12', { 'Container Name': 'lake' }, { schedulingPeriod: '1 min' }),
    part('FetchAzureBlobStorage_v12', { 'Blob Name': '${azure.blobname}' }),
    part('RouteOnAttribute', {
      'Routing Strategy': "Route to 'match' if all match",
      filename: '${filename:endsWith(".parquet")}',
    }),
    part('ExecuteStreamCommand', { 'Command Arguments': 'parquet_to_json.py' }),
    put({ Index: "${azure.blobname:substringBefore('/'):toLower()}" }),
  ];
  const connections = ['success', 'success', 'matched', 'output stream'].map((name, at) =>
    link(processors[at].identifier, processors[at + 1].identifier, name),
  );
  const flow = putFile(join(newFolder(), 'flow.yml'), imported(processors, { connections }).yaml);
  const config = putFile(join(newFolder(), 'config.yml'), stringify({ roots: { azure: root.config } }));

  for (const files of [2, 0]) {
    const { code, json } = await cli(['run', flow, '--once', '--json', '--config', config]);
    expect([code, json.files.length, json.setAside]).toEqual([0, files, []]);
    expect([await countOf(one), await countOf(two)]).toEqual([150, 150]);
  }
});
