/** Plays random change files, with kills and repeats, against a model. `MODEL_SEED` picks other ones. */
import { join } from 'path';
import { cli } from '../support/cli';
import { load, newFolder, newName, report, upTo, valuesById } from '../support/loading';
import { killedAt, ndjson } from '../support/syncing';

jest.setTimeout(600_000);

const SEED = Number(process.env.MODEL_SEED ?? 1);
const STEPS = Number(process.env.MODEL_STEPS ?? 5);

test.each([true, false])(
  `the index follows the model, with seed ${SEED} and an order: %s`,
  async (ordered) => {
    let state = SEED * 7919 + Number(ordered);
    const below = (limit) => (state = (state * 48271) % 0x7fffffff) % limit;
    const index = newName();
    const flags = [
      '--id',
      'k',
      '--upsert',
      '--delete-when',
      'op=D',
      ...(ordered ? ['--order-by', 'at'] : []),
    ];
    const model = new Map();
    const loaded: string[] = [];
    let serial = 0;

    for (let step = 0; step < STEPS; step++) {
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
        await cli(command, { env: killedAt(2 + below(8), '_bulk') });
      const { status, totals } = await report(...command);
      const { rows, ...outcomes } = totals;
      expect(status).toBe('succeeded');
      expect(Object.values<number>(outcomes).reduce((a, b) => a + b)).toBe(rows);
      loaded.push(...files);

      const again = await load(index, loaded[below(loaded.length)], ...flags);
      expect(again).toMatchObject({ status: 'succeeded', totals: { created: 0, updated: 0 } });
      expect(again.totals.deleted).toBeUndefined();
      const standing = [...model.values()].filter(({ op }) => op === 'U');
      expect(await valuesById(index, 'v')).toEqual(Object.fromEntries(standing.map(({ k, v }) => [k, v])));
    }
    expect(await report('verify', index, '--values')).toMatchObject({
      missing: 0,
      altered: 0,
      uncompared: 0,
    });
  },
);
