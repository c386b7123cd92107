import { forgetSources } from '../../../server/engine/flows/batch/finalize';

test("a data set's record keeps its present parts, and only the last of those that left", async () => {
  const parts = (role, count) => Array.from({ length: count }, (_, n) => ({ relativePath: role + n, role }));
  const record = { versions: [...parts('current', 2), ...parts('departed', 1500), ...parts('last', 1)] };
  record.versions[1502].role = 'current';
  const ledger = { read: async () => ({ record }), tryWrite: async () => true };
  await forgetSources([{ source: 'set', relativePath: 'last0' }], ledger as never);
  const names = record.versions.map(({ relativePath }) => relativePath);
  expect([names.length, ...names.slice(0, 3)]).toEqual([1002, 'current0', 'current1', 'departed501']);
  expect(record.versions.at(-1)).toEqual({ relativePath: 'last0', role: 'departed' });
});
