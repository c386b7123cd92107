/**
 * Plays random sequences of edits, syncs, swaps, kills and undos against a real index, and compares it with a plain
 * model. MODEL_RUNS and MODEL_SEED choose how many sequences, and which.
 */
import { setTimeout as sleep } from 'timers/promises';
import fc from 'fast-check';
import { parse } from 'yaml';
import { cli } from '../support/cli';
import { ask, newName } from '../support/loading';
import { blocks } from '../support/manual';
import { needs } from '../support/needs';
import { startSecuredNode } from '../support/secured_node';
import { killedAt, ndjson, sorted, table } from '../support/syncing';

const RUNS = Number(process.env.MODEL_RUNS ?? 3);
const SEED = Number(process.env.MODEL_SEED ?? 1);

jest.setTimeout(RUNS * 180_000 + 120_000);

type Row = { k: number; v: string };

interface Model {
  keyed: boolean;
  source: Row[];
  /** The documents of syncs. Unset after a kill, until a sync has ended. */
  own?: Row[];
  others: Row[];
  /** The last sync, while it can be undone exactly, and what the index then holds. */
  undo?: { run: string; own: Row[]; others: Row[] };
  /** A killed swap may have left the index closed to writes. */
  mustSwap?: boolean;
}

/** What `from` has beyond `taken`, where equal rows all count. */
function without(from: Row[], taken: Row[], same = (a: Row, b: Row) => a.k === b.k && a.v === b.v) {
  const left = [...taken];
  return from.filter((row) => {
    const at = left.findIndex((other) => same(row, other));
    return at < 0 || !left.splice(at, 1);
  });
}

function differenceOf({ keyed, own, source }: Model) {
  const same = keyed ? (a, b) => a.k === b.k : undefined;
  const [added, removed] = [without(source, own, same), without(own, source, same)];
  const differing = without(source, own).length;
  return {
    added,
    removed: removed.length,
    changed: differing - added.length,
    unchanged: source.length - differing,
  };
}

class Real {
  constructor(
    readonly index: string,
    readonly request: (method: string, path: string, body?) => Promise<any>,
    private readonly env = {},
  ) {}

  async command(args: string[], env = {}) {
    const { code, json, stderr } = await cli([...args, '--json'], { env: { ...this.env, ...env } });
    return { code, stderr, ...json };
  }

  async hits() {
    await this.request('POST', `${this.index}/_refresh`);
    return (await this.request('GET', `${this.index}/_search?size=1000`)).hits?.hits ?? [];
  }

  rows = async () => sorted((await this.hits()).map(({ _source }) => _source));
}

const step = (
  name: string,
  check: (model: Model) => unknown,
  run: (model: Model, real: Real) => unknown,
) => ({
  toString: () => name,
  check: (model: Model) => Boolean(check(model)),
  async run(model: Model, real: Real) {
    await run(model, real);
    if (model.own) expect(await real.rows()).toEqual(sorted([...model.own, ...model.others]));
  },
});

const row = fc.record({ k: fc.nat(15), v: fc.constantFrom('a', 'b') }, { noNullPrototype: true });
const edits = fc.record({
  drop: fc.uniqueArray(fc.nat(15), { maxLength: 7 }),
  put: fc.array(row, { maxLength: 5 }),
});

function edit(model: Model, { drop, put }) {
  const rows = [...put, ...model.source.filter(({ k }) => !drop.includes(k)), { k: 0, v: 'a' }];
  model.source = rows.filter(({ k }, at) => !model.keyed || rows.findIndex((other) => other.k === k) === at);
}

const argsOf = ({ source, keyed }: Model, { index }: Real, swap: boolean) => [
  ...['sync', ndjson(source), '--index', index],
  ...(keyed ? ['--id', 'k'] : []),
  ...(swap ? ['--swap'] : []),
];

async function finish(model: Model, real: Real, args: string[]) {
  const { own, others, source } = model;
  const swap = args.includes('--swap');
  const difference = own && differenceOf(model);
  const shrinks = !own || source.length * 2 < own.length + (swap ? others.length : 0);
  if (own && !swap) {
    const foretold = await real.command([...args, '--dry-run']);
    expect(foretold).toMatchObject({ ...difference, added: difference.added.length, others: others.length });
    expect(foretold.held !== undefined).toBe(shrinks);
  }
  if (own && shrinks) expect((await real.command(args)).statuses).toEqual({ held: 1 });
  const done = await real.command(own && !shrinks ? args : [...new Set([...args, '--allow-shrink'])]);
  expect(done).toMatchObject({ status: 'succeeded' });
  if (own && !swap) {
    const { added, changed, removed } = difference;
    expect(done).toMatchObject({ totals: { created: added.length, updated: changed }, sync: { removed } });
  }
  const back = own && (swap ? { own } : { own: without(source, difference.added) });
  Object.assign(model, { own: source, others: swap ? [] : others, mustSwap: false });
  model.undo = back && { ...back, others, run: done.run };
  expect(await real.command(['verify', real.index, '--values'])).toMatchObject({
    code: 0,
    expected: source.length,
  });
}

const syncs = fc.tuple(edits, fc.boolean()).map(([change, swap]) =>
  step(
    `sync(${JSON.stringify({ ...change, swap })})`,
    () => true,
    (model, real) => {
      edit(model, change);
      return finish(model, real, argsOf(model, real, swap || model.mustSwap));
    },
  ),
);

const kills = fc
  .tuple(edits, fc.boolean(), fc.integer({ min: 1, max: 12 }), fc.boolean())
  .map(([change, asked, nth, again]) =>
    step(
      `kill(${JSON.stringify({ ...change, swap: asked, nth, again })})`,
      () => true,
      async (model, real) => {
        edit(model, change);
        const swap = asked || model.mustSwap;
        const args = [...argsOf(model, real, swap), '--allow-shrink'];
        const before = await real.rows();
        await real.command(args, killedAt(nth + (swap ? nth % 3 : 0) * 4, '_bulk|_aliases|_clone'));
        await sleep(300); // Requests that were under way may still land.
        const after = await real.rows();
        if (swap) expect([before, sorted(model.source)]).toContainEqual(after);
        else expect(after).toEqual(expect.arrayContaining(sorted(model.others)));
        Object.assign(model, { own: undefined, undo: undefined, mustSwap: swap });
        if (again) await finish(model, real, args);
      },
    ),
  );

const tampers = fc.tuple(fc.nat(20), fc.constantFrom('delete', 'edit', 'add')).map(([n, how]) =>
  step(
    `${how}(${n})`,
    ({ own, keyed }) => own?.length && (keyed || how !== 'edit'),
    async (model, real) => {
      const own = (await real.hits())
        .filter(({ _source }) => _source.k >= 0)
        .sort((a, b) => a._source.k - b._source.k);
      const { _id, _source } = own[n % own.length];
      model.undo = undefined;
      if (how === 'add') {
        const theirs = { k: -1 - model.others.length, v: 'theirs' };
        model.others = [...model.others, theirs];
        return real.request('POST', `${real.index}/_doc`, theirs);
      }
      const edited = how === 'edit' ? [{ k: _source.k, v: 'edited' }] : [];
      model.own = [...without(model.own, [_source]), ...edited];
      await real.request(edited[0] ? 'PUT' : 'DELETE', `${real.index}/_doc/${_id}`, edited[0]);
    },
  ),
);

const undo = step(
  'undo',
  (model) => model.undo,
  async (model, real) => {
    const { run, ...before } = model.undo;
    expect(await real.command(['undo', run, '--yes'])).toMatchObject({ status: 'undone' });
    Object.assign(model, before, { undo: undefined });
  },
);

function play(runs: number, newReal: () => Real) {
  const steps = fc.commands(
    [syncs, syncs, kills, kills, tampers, tampers, fc.constant(undo), fc.constant(undo)],
    {
      maxCommands: 9,
      size: 'max',
    },
  );
  const property = fc.asyncProperty(fc.boolean(), steps, async (keyed, commands) => {
    const model: Model = { keyed, source: table(8), own: [], others: [] };
    const real = newReal();
    await fc.asyncModelRun(() => ({ model, real }), commands);
    await step(
      'last',
      () => true,
      () => finish(model, real, argsOf(model, real, Boolean(model.mustSwap))),
    ).run(model, real);
  });
  return fc.assert(property, { seed: SEED, numRuns: runs, endOnFailure: true, includeErrorInReport: true });
}

test('after each step the index equals the model, and the dry run foretold it', () =>
  play(RUNS, () => new Real(newName(), ask)));

needs('security').test('so it does on a secured node, with the documented rights', async () => {
  const node = await startSecuredNode();
  try {
    const roles = {
      ...parse(blocks.get('security#the-least-privileges-of-a-loader yaml')),
      ...parse(blocks.get('sync#rights yaml')),
    };
    for (const [name, role] of Object.entries<object>(roles)) await node.putRole(name, role);
    const { env } = await node.addUser('syncer', Object.keys(roles));
    const request = async (method, path, body?) => (await node.admin.request(method, path, body)).body;
    await play(Math.ceil(RUNS / 2), () => new Real(`sales-${newName()}`, request, env));
  } finally {
    await node.kill();
  }
});
