/** Enough files that a run evicts their records from memory, and admits unchanged ones a slice at a time. */
import { renameSync } from 'fs';
import { load, newFolder, newName, put, report, upTo } from '../support/loading';

const FILES = 1100;

test('many files load once, with one moved, one grown and one changed the second time, and are undone', async () => {
  const [folder, index] = [newFolder(), newName()];
  for (const n of upTo(FILES)) put(`${folder}/${n}.ndjson`, `{"n":${n}}\n`);
  const loadAll = () => load(index, folder, '--format', 'ndjson', '--on-change', 'replace');
  const first = await loadAll();
  expect(first).toMatchObject({ statuses: { loaded: FILES }, proofs: [{ found: FILES, count: FILES }] });

  renameSync(`${folder}/1.ndjson`, `${folder}/z.ndjson`);
  put(`${folder}/1.ndjson`, '{"n":-1}\n');
  put(`${folder}/2.ndjson`, '{"n":2}\n{"n":-2}\n');
  put(`${folder}/3.ndjson`, '{"n":-3}\n');
  expect(await loadAll()).toMatchObject({
    status: 'succeeded',
    totals: { created: 3, existing: FILES - 1 },
    proofs: [{ count: FILES + 2 }],
  });
  expect((await report('undo', first.run, '--yes')).status).toBe('undone');
});
