import { cpSync, readFileSync, writeFileSync } from 'fs';
import { join } from 'path';

import { request } from '../support/api';
import { cli } from '../support/cli';
import { hosts } from '../support/hosts';
import { ask, IRIS, newFolder, newName } from '../support/loading';
import { get, imported, part, put } from '../unit/flows/nifi_definitions';

const EXPORT = join(__dirname, '../fixtures/nifi/folder_to_index.json');

test('the printed flow loads a file into the index of its name, as a plain load would', async () => {
  const [data, index, file] = [newFolder(), newName(), join(newFolder(), 'flow.yml')];
  cpSync(IRIS, join(data, 'demo', `${index.toUpperCase()}.parquet`));
  const printed = await cli(['import-nifi', EXPORT], { env: { OPENSEARCH_URL: undefined } });
  expect(printed).toMatchObject({ code: 0, stderr: '' });
  writeFileSync(file, printed.stdout.replace('/data/', data));

  expect(await cli(['run', file, '--once'])).toMatchObject({ code: 0 });
  expect(await ask('GET', `${index}/_count`)).toMatchObject({ count: 150 });
  const plain = await cli(['load', data, '--json']);
  expect(plain.json.files).toMatchObject([{ index, created: 0, existing: 150 }]);
});

test('the command says when something is left behind, and refuses what is no export', async () => {
  const file = join(newFolder(), 'deleting.json');
  writeFileSync(file, readFileSync(EXPORT, 'utf8').replace('Source File": "true', 'Source File": "false'));
  expect(await cli(['import-nifi', file, '--json'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Not carried over: 1.'),
    json: { flow: { source: { after: 'keep' } } },
  });
  for (const wrong of [IRIS, `${file}.absent`]) expect((await cli(['import-nifi', wrong])).code).toBe(2);
});

test('a flow that has lost a processor does not start', async () => {
  const steps = [get({ 'Input Directory': newFolder() }), part('ReplaceText'), put({ Index: newName() })];
  const file = join(newFolder(), 'flow.yml');
  writeFileSync(file, imported(steps).yaml);
  expect(await cli(['run', file, '--once'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('<ReplaceText>'),
  });
});

test.each(hosts)('$name imports as the command does', async ({ start }) => {
  const host = await start();
  try {
    const answer = await request(host, 'importNifi', { definition: readFileSync(EXPORT, 'utf8') });
    expect(answer.body).toEqual((await cli(['import-nifi', EXPORT, '--json'])).json);
    expect((await request(host, 'importNifi', { definition: '<template/>' })).status).toBe(400);
  } finally {
    await host.stop();
  }
});
