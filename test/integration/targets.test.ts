import { Cluster } from '../../server/engine/opensearch/cluster';
import { describeTarget, prepareTarget } from '../../server/engine/opensearch/target';
import { planOne } from '../support/planning';
import { call, client, cluster, count, load, newName, planFor, stateOf } from '../support/targets';

const [WHOLE, FRACTIONS, TEXT, EVENTS] = ['whole', 'fractions', 'text', 'events'].map(
  (name) => `plans/${name}.parquet`,
);
const AS_TIMESTAMP = { fields: { at: { name: '@timestamp' } } };
const EXTRA = { 'index.refresh_interval': '77s' };
const n = (type, more = {}) => ({ properties: { n: { type, ...more } } });

async function create(body, index = newName()) {
  await call('PUT', index, body);
  return index;
}

async function withTemplate(template, more = {}) {
  const index = newName();
  await call('PUT', `_index_template/${index}`, { index_patterns: [`${index}*`], template, ...more });
  return index;
}

const prepare = ({ plan, target }, through = cluster) => prepareTarget(through, plan, target, EXTRA);

/** The shared cluster, with `intercept` in the way of each request. */
function intercepted(intercept) {
  return new Cluster({
    transport: {
      request: (params, options) => intercept(params, () => client.transport.request(params as any, options)),
    },
  });
}

describe('an existing index', () => {
  test.each([
    [FRACTIONS, n('long'), /Column "n" \(float64\) does not fit the long field "n" of the index .*cut off/],
    [FRACTIONS, n('float'), /float64.*float field.*rounded/],
    [FRACTIONS, n('text', { fields: { whole: { type: 'long' } } }), /cut off/],
    [TEXT, n('long'), /string.*long field/],
    [TEXT, n('date'), /string.*date field.*read as milliseconds/],
    ['plans/whole_large.parquet', n('double'), /int64.*double field.*rounded/],
    [WHOLE, { properties: { 'n.x': { type: 'long' } } }, /int64.*object field/],
    [EVENTS, { properties: { user: { type: 'keyword' } } }, /struct.*keyword field/],
    [EVENTS, { properties: { at: { type: 'date', format: 'dd/MM/yyyy' } } }, /does not read ISO 8601/],
    [
      '../../data/demo/iris.parquet',
      { properties: { sepal: { type: 'keyword' } } },
      /needs "sepal" to be an object/,
    ],
    [
      'cases/nested.parquet',
      { properties: { by_code: { properties: { 404: { type: 'long' } } } } },
      /"by_code.404" is long/,
    ],
    [WHOLE, { dynamic: 'strict' }, /"n".*strict/],
    [EVENTS, { _source: { excludes: ['user.*'] } }, /"user.name".*would be lost/],
    [EVENTS, { _source: { includes: ['at', 'id', 'user'] } }, /"size".*would be lost/],
  ])('%s is stopped by %j', async (file, mappings, problem) => {
    const { fileProblems, plan } = await planFor(await create({ mappings }), [file]);
    expect(fileProblems).toEqual([expect.stringMatching(problem)]);
    expect(plan.fields).not.toEqual([]);
  });

  test.each([
    [{ mappings: { _source: { enabled: false } } }, /_source disabled/],
    [{ mappings: { _routing: { required: true } } }, /requires a routing value/],
    [{ settings: { 'index.mapping.total_fields.limit': 4 } }, /need 6 fields.*total_fields.limit is 4/],
    [{ settings: { 'index.mapping.depth.limit': 1 } }, /need 2 levels.*depth.limit is 1/],
  ])('%j stops the plan', async (body, problem) => {
    expect((await planFor(await create(body), [EVENTS])).messages).toEqual([expect.stringMatching(problem)]);
  });

  test('takes what fits to the last field, and keeps its settings and objects', async () => {
    const user = { type: 'nested', include_in_parent: true };
    const index = await create({
      settings: { 'index.mapping.total_fields.limit': 6 },
      mappings: { properties: { user } },
    });
    const before = (await stateOf(index)).settings;
    const group = await planFor(index, [EVENTS], { settings: { refresh_interval: '5s' } });
    expect(group.notices.join()).toMatch(/4 new fields/);
    expect(group.entries[0].notices).toEqual([expect.stringMatching(/^Not applied.*index.refresh_interval/)]);
    expect((await prepare(group)).created).toBe(false);
    const { mappings, settings } = await stateOf(index);
    expect(settings).toEqual(before);
    expect(mappings.properties).toMatchObject({
      size: { type: 'double' },
      user: { ...user, properties: { name: { type: 'text' } } },
    });
  });

  test('a file that it would alter does not keep out the next', async () => {
    const { fileProblems } = await planFor(await create({ mappings: n('long') }), [TEXT, FRACTIONS, WHOLE]);
    expect(fileProblems).toEqual([
      expect.stringMatching(/string.*long/),
      expect.stringMatching(/float64.*long/),
      undefined,
    ]);
  });

  test('whole numbers go into a double when all are small enough', async () => {
    expect((await load(await create({ mappings: n('double') }), [WHOLE])).rejected).toEqual([]);
  });

  test('strings that are mostly no dates stay out of a date field', async () => {
    const index = await create({ mappings: { properties: { label: { type: 'date' } } } });
    expect((await planFor(index, ['cases/strings.parquet'])).fileProblems[0]).toMatch(/does not take 5 of 6/);
  });

  test('a mapped type cannot be overridden, but the column can be renamed', async () => {
    const index = await create({ mappings: n('long') });
    expect((await planFor(index, [FRACTIONS], { fields: { n: { type: 'double' } } })).problems).toEqual([
      {
        code: 'invalid_choice',
        field: 'n',
        message: expect.stringMatching(/cannot become double: it is long/),
      },
    ]);
    await load(index, [FRACTIONS], { fields: { n: { name: 'm' } } });
    expect(await count(index, { term: { m: 1.9 } })).toBe(1);
  });

  test('where new fields are not wanted, only a chosen type adds one', async () => {
    const [loose, strict] = [
      await create({ mappings: { dynamic: false } }),
      await create({ mappings: { dynamic: 'strict' } }),
    ];
    expect((await load(loose, [WHOLE])).notices).toContain('Not mapped, so not searchable: "n".');
    expect((await stateOf(loose)).mappings.properties).toBeUndefined();
    expect((await load(strict, [WHOLE], { fields: { n: { type: 'long' } } })).rejected).toEqual([]);
  });
});

describe('an alias', () => {
  async function aliasOver(...definitions) {
    const alias = newName();
    const indices = [];
    for (const definition of definitions) indices.push(await create({ aliases: { [alias]: definition } }));
    return { alias, indices };
  }

  test('is its write index, and takes only create when it has several', async () => {
    const { alias, indices } = await aliasOver({}, { is_write_index: true });
    const { target } = await load(alias, [WHOLE]);
    expect(target).toMatchObject({
      kind: 'alias',
      indices: [
        { name: indices[1], uuid: (await stateOf(indices[1])).settings['index.uuid'] },
        { name: indices[0] },
      ],
    });
    expect((await stateOf(indices[0])).mappings).toEqual({});
    expect((await planFor(alias, [WHOLE], { id: 'n', operation: 'index' })).messages).toEqual([
      expect.stringMatching(/only the operation "create"/),
    ]);
  });

  test.each([
    [[{}, {}], /no write index/],
    [[{ is_write_index: false }], /no write index/],
    [[{ filter: { term: { n: 1 } } }], /has a filter/],
    [[{ routing: 'a' }], /has routing/],
  ])('%j is refused', async (definitions, problem) => {
    expect((await planFor((await aliasOver(...definitions)).alias, [WHOLE])).messages).toEqual([
      expect.stringMatching(problem),
    ]);
  });

  test('is no way into a dot index', async () => {
    const alias = newName();
    await create({ aliases: { [alias]: {} } }, `.${alias}`);
    const { messages } = await planFor(alias, [WHOLE]).finally(() => call('DELETE', `.${alias}`));
    expect(messages).toEqual([expect.stringMatching(/system or hidden index/)]);
  });
});

describe('templates', () => {
  test('a composable one and its components are respected and checked', async () => {
    const component = newName();
    await call('PUT', `_component_template/${component}`, { template: { mappings: n('integer') } });
    const template = { settings: { refresh_interval: '3s' }, mappings: { _meta: { owner: 'them' } } };
    const index = await withTemplate(template, { composed_of: [component] });
    expect((await planFor(index, [FRACTIONS])).fileProblems[0]).toMatch(
      /integer field "n" of the index template/,
    );
    expect((await prepare(await planFor(index, [WHOLE]))).created).toBe(true);
    expect(await stateOf(index)).toMatchObject({
      mappings: { ...n('integer'), ...template.mappings },
      settings: { 'index.refresh_interval': '3s' },
    });
  });

  test('legacy ones apply in their order, unless a composable one matches', async () => {
    const index = newName();
    for (const [order, type] of [
      [2, 'keyword'],
      [1, 'long'],
    ]) {
      await call('PUT', `_template/${index}${order}`, {
        index_patterns: [`${index}*`],
        order,
        mappings: n(type),
      });
    }
    await load(index, [TEXT]);
    expect(await count(index, { term: { n: '007' } })).toBe(1);
    await call('PUT', `_index_template/${index}`, { index_patterns: [`${index}-b`] });
    expect((await planFor(`${index}-b`, [FRACTIONS])).field('n').mapping.type).toBe('double');
  });

  test('dynamic templates map new fields, and are checked too', async () => {
    const dynamic_templates = [
      { names: { path_match: 'user.*', mapping: { type: 'text', meta: { from: '{name}' } } } },
      { small: { match_mapping_type: 'double', mapping: { type: 'float' } } },
    ];
    const index = await withTemplate({ mappings: { dynamic_templates } });
    expect((await planFor(index, [EVENTS])).fileProblems[0]).toMatch(/"size" \(float64\).*float field/);
    await load(index, [EVENTS], { fields: { size: { type: 'double' } } });
    expect((await stateOf(index)).mappings.properties.user.properties.name).toMatchObject({
      type: 'text',
      meta: { from: 'name' },
    });
  });

  test('that the user may not read are not overridden', async () => {
    const index = await withTemplate({ settings: { refresh_interval: '3s' }, mappings: n('long') });
    const forbidden = { name: 'ResponseError', meta: { statusCode: 403 } };
    const limited = intercepted(({ path }, send) =>
      path.includes('template') ? Promise.reject(forbidden) : send(),
    );
    const group = await planOne([FRACTIONS], { index }, { cluster: limited });
    expect(group.notices.join()).toMatch(/may not read index templates/);
    await expect(prepare(group, limited)).rejects.toThrow(/cut off/);
    expect((await stateOf(index)).settings['index.refresh_interval']).toBe('3s');
  });
});

describe('a data stream', () => {
  test('is created, and gains fields in its write index', async () => {
    const stream = await withTemplate({}, { data_stream: {} });
    const first = await load(stream, [EVENTS], AS_TIMESTAMP);
    expect([first.target.kind, first.rejected]).toEqual(['new_data_stream', []]);
    await call('POST', `${stream}/_rollover`);
    const { target } = await load(stream, [EVENTS], AS_TIMESTAMP);
    expect(target).toMatchObject({
      kind: 'data_stream',
      indices: [{ name: `.ds-${stream}-000002` }, { name: `.ds-${stream}-000001` }],
    });
    expect((await stateOf(stream)).mappings.properties.size.type).toBe('double');
  });

  test('needs its timestamp field, and takes only create', async () => {
    const stream = await withTemplate({}, { data_stream: { timestamp_field: { name: 'seen' } } });
    expect((await planFor(stream, [EVENTS])).fileProblems[0]).toMatch(/needs the field "seen".*such as "at"/);
    expect((await planFor(stream, [EVENTS], { id: 'id', operation: 'index' })).messages[0]).toMatch(
      /only the operation "create"/,
    );
  });
});

describe('a pipeline', () => {
  test('must exist under that very name', async () => {
    const pipeline = newName();
    await call('PUT', `_ingest/pipeline/${pipeline}`, { processors: [] });
    for (const name of [`${pipeline}-other`, `${pipeline}*`]) {
      expect((await planFor(newName(), [WHOLE], { pipeline: name })).messages).toEqual([
        `There is no ingest pipeline "${name}".`,
      ]);
    }
  });

  test.each([
    [{ fingerprint: { fields: ['n'], target_field: '_id' } }, ['pipeline_redirects']],
    [{ set: { field: '_index', value: 'elsewhere' } }, ['pipeline_redirects']],
    [{ set: { field: '_id', value: 'x', if: 'ctx.n == -1' } }, []],
    [{ set: { field: 'copy', value: '{{_id}}' } }, []],
  ])('with %j gives the problems %j', async (processor, codes) => {
    const pipeline = newName();
    await call('PUT', `_ingest/pipeline/${pipeline}`, { processors: [processor] });
    expect((await planFor(newName(), [WHOLE], { pipeline })).problems.map(({ code }) => code)).toEqual(codes);
  });

  test('is trusted with the fields that it names, and no others', async () => {
    const pipeline = newName();
    await call('PUT', `_ingest/pipeline/${pipeline}`, {
      processors: [{ convert: { field: 'n', type: 'long' } }],
    });
    const index = await create({ mappings: { properties: { n: { type: 'long' }, size: { type: 'long' } } } });
    const { notices } = await load(index, [TEXT], { pipeline });
    expect(notices.join()).toMatch(/trusted to convert.*checked as they enter it/);
    expect(await count(index, { term: { n: 7 } })).toBe(1);
    expect((await planFor(index, [EVENTS], { pipeline })).fileProblems[0]).toMatch(/cut off/);
  });
});

describe('preparing', () => {
  test.each(['*', 'a,b', '<logs-{now}>', '.hidden', '_all'])(
    '%s is never sent to the cluster',
    async (name) => {
      const untouched = intercepted(() => Promise.reject(new Error('asked')));
      await expect(describeTarget(untouched, name)).rejects.toMatchObject({ kind: 'invalid' });
      expect((await planOne([WHOLE], { index: name }, { cluster: untouched })).messages).toEqual([
        expect.stringContaining('The index name'),
      ]);
    },
  );

  test('extra settings yield to the user', async () => {
    const [plain, own] = [newName(), newName()];
    await prepare(await planFor(plain, [WHOLE]));
    await prepare(await planFor(own, [WHOLE], { settings: { index: { refresh_interval: '2s' } } }));
    expect((await stateOf(plain)).settings['index.refresh_interval']).toBe('77s');
    expect((await stateOf(own)).settings['index.refresh_interval']).toBe('2s');
  });

  test('of plans that race, one creates the index and all get their fields', async () => {
    const index = newName();
    const groups = await Promise.all([WHOLE, EVENTS, WHOLE].map((file) => planFor(index, [file])));
    const results = await Promise.all(groups.map((group) => prepare(group)));
    expect(results.filter(({ created }) => created)).toHaveLength(1);
    expect(Object.keys((await stateOf(index)).mappings.properties)).toEqual([
      'at',
      'id',
      'n',
      'size',
      'user',
    ]);
  });

  test('an index or field that appears just before our request is checked again', async () => {
    for (const index of [newName(), await create({})]) {
      const group = await planFor(index, [FRACTIONS]);
      const beaten = intercepted(async ({ method, path }, send) => {
        if (method === 'PUT')
          await call('PUT', path.slice(1), path.endsWith('_mapping') ? n('long') : { mappings: n('long') });
        return send();
      });
      await expect(prepare(group, beaten)).rejects.toMatchObject({
        kind: 'bad_source',
        message: expect.stringMatching(/float64.*long/),
      });
    }
  });

  test('bytes that another plan wrote the other way are not mixed in', async () => {
    const index = newName();
    const late = await planFor(index, ['plans/prose.parquet']);
    await load(index, ['plans/words.parquet']);
    await expect(prepare(late)).rejects.toThrow(/holds text, and these are written as base64/);
  });

  test('after a lost answer, a repeat knows the index as its own', async () => {
    const group = await planFor(newName(), [WHOLE]);
    const lossy = intercepted(async ({ method }, send) => {
      const reply = await send();
      if (method === 'PUT') throw new Error('socket hang up');
      return reply;
    });
    await expect(prepare(group, lossy)).rejects.toMatchObject({ transient: true });
    expect(await prepare(group)).toMatchObject({ created: true, target: { kind: 'index' } });
  });

  test('an index deleted since the plan is made again in full', async () => {
    const index = await create({ mappings: n('double') });
    const group = await planFor(index, [FRACTIONS]);
    await call('DELETE', index);
    expect((await prepare(group)).target.mappings).toMatchObject({ ...n('double'), date_detection: false });
  });
});
