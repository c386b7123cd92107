/** Plays random change files, with kills and repeats, against a model. `MODEL_SEED` picks other ones. */
import { join } from 'path';
import { parse } from 'yaml';
import { cli } from '../support/cli';
import { ask, newFolder, newName, upTo } from '../support/loading';
import { blocks } from '../support/manual';
import { needs } from '../support/needs';
import { startSecuredNode } from '../support/secured_node';
import { killedAt, ndjson } from '../support/syncing';

jest.setTimeout(600_000);

const SEED = Number(process.env.MODEL_SEED ?? 1);
const STEPS = Number(process.env.MODEL_STEPS ?? 5);

async function play(ordered, steps, { index = newName(), request = ask, env = {} } = {}) {
  const report = async (...args) => {
    const { json, stderr } = await cli([...args, '--json'], { env });
    return json ?? { stderr };
  };
  let state = SEED * 7919 + Number(ordered);
  const below = (limit) => (state = (state * 48271) % 0x7fffffff) % limit;
  const flags = ['--id', 'k', '--upsert', '--delete-when', 'op=D', ...(ordered ? ['--order-by', 'at'] : [])];
  const model = new Map();
  const loaded: string[] = [];
  let serial = 0;

  for (let step = 0; step < steps; step++) {
    const folder = newFolder();
    const files = upTo(1 + below(3)).map((n) => {
      const rows = upTo(1 + below(12)).map(() => ({
        k: `k${below(10)}`,
        v: `v${++serial}`,
        at: below(50) * 1000 + serial,
        op: below(4) === 0 ? 'D' : 'U',
      }));
      for (const row of rows) if (!ordered || row.at > (model.get(row.k)?.at ?? -1)) model.set(row.k, row);
      return ndjson(rows, join(folder, `${n}.ndjson`));
    });
    const command = ['load', ...files, '--index', index, ...flags];
    for (let kills = 1 + below(2); kills > 0; kills--)
      await cli(command, { env: { ...env, ...killedAt(2 + below(12), '_bulk') } });
    const { status, totals } = await report(...command);
    const { rows, ...outcomes } = totals;
    expect(status).toBe('succeeded');
    expect(Object.values<number>(outcomes).reduce((a, b) => a + b)).toBe(rows);
    loaded.push(...files);

    const again = await report('load', loaded[below(loaded.length)], '--index', index, ...flags);
    expect(again).toMatchObject({ status: 'succeeded', totals: { created: 0, updated: 0 } });
    expect(again.totals.deleted).toBeUndefined();
    const standing = [...model.values()].filter(({ op }) => op === 'U');
    const { hits } = (await request('GET', `${index}/_search?size=100`)).hits;
    expect(hits.map(({ _id, _source }) => [_id, _source.v]).sort()).toEqual(
      standing.map(({ k, v }) => [k, v]).sort(),
    );
  }
  expect(await report('verify', index, '--values')).toMatchObject({ missing: 0, altered: 0, uncompared: 0 });
}

test.each([true, false])(`the index follows the model, with seed ${SEED} and an order: %s`, (ordered) =>
  play(ordered, STEPS),
);

needs('security').test('so it does on a secured node, with the documented rights', async () => {
  const node = await startSecuredNode();
  try {
    const { parquet_loader: role } = parse(blocks.get('security#the-least-privileges-of-a-loader yaml'));
    await node.putRole('parquet_loader', role);
    const { env } = await node.addUser('changer', ['parquet_loader']);
    const request = async (method, path) => (await node.admin.request(method, path)).body;
    await play(true, 2, { index: `sales-${newName()}`, request, env });
  } finally {
    await node.kill();
  }
});
