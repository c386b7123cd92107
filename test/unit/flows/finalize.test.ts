import { forgetSources } from '../../../server/engine/flows/batch/finalize';

async function forget(versions) {
  const record = { kind: 'file', location: '/in/a.csv', versions };
  const ledger = { read: async (id) => ({ id, record }), tryWrite: async () => true };
  await forgetSources([{ file: 'a', index: 'sales' }], ledger as never);
  return record.versions;
}

test("a file that has left is forgotten under each name of its index, and other indices' contents stay", async () => {
  const versions = await forget([
    { index: 'other', identity: 'earlier' },
    { index: 'sales-alias', identity: 'last' },
    { index: 'sales', identity: 'last' },
  ]);
  expect(versions.map(({ departed }) => departed)).toEqual([undefined, true, true]);
});

test('a path that is used for ever keeps its last 1,000 contents', async () => {
  const versions = await forget(Array.from({ length: 1500 }, (_, n) => ({ index: 'sales', identity: n })));
  expect([versions.length, versions[0].identity]).toEqual([1000, 500]);
});
