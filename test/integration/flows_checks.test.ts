/** What Check refuses, and what merges, posts, counts and dry runs must get right. */
import { readFileSync } from 'fs';
import { join } from 'path';
import { unzipSync } from 'fflate';
import { request } from '../support/api';
import { flowScenes, saveFlow } from '../support/flows';
import { newName, put, valuesOf } from '../support/loading';
import { filesIn, textsIn } from '../support/outputs';

const { scene, host } = flowScenes();
const POSTS = { name: 'checked', source: { type: 'http' }, destinations: [{ type: 'index' }] };
const MOVING = { type: 'folder', root: 'top', after: 'move', moveTo: { root: 'top', directory: 'done' } };

test.each([
  ['always empty', { destinations: [{ type: 'index', index: 'a-${http.header.Site-Key}' }] }],
  [
    'always empty',
    { processors: [{ type: 'add_field', properties: { name: 'a', value: '${http.header.site-key}' } }] },
  ],
  ['JSON', { read: { schema: '{"type": record}' } }],
  ['never true', { destinations: [{ type: 'index', when: "${filename} == 'a.csv'" }] }],
  ['never true', { rules: { rules: [{ name: 'a', when: ['filename'], set: {} }] } }],
  ['into the path', { destinations: [{ type: 'folder', root: 'top', directory: 'dirx/${site}' }] }],
  ['only add its rows', { source: MOVING, destinations: [{ type: 'index', onChange: 'replace' }] }],
])('Check says "%s" of %j', async (text, change) => {
  const { checks } = (await request(host(), 'checkFlow', { flow: { ...POSTS, ...change } })).body;
  expect(checks.flatMap(({ problems }) => problems)).toEqual([expect.stringContaining(text)]);
});

describe('posts', () => {
  test("a header's name ignores case, in rules and in telling repeats", async () => {
    const index = newName();
    const flow = await saveFlow(host(), {
      source: { type: 'http' },
      rules: {
        rules: [
          { name: 'a', when: ['${http.header.X-Site:notNull()}'], set: { at: '${http.header.X-Site}' } },
        ],
      },
      processors: [{ type: 'add_field', properties: { name: 'site', value: '${at}' } }],
      destinations: [{ type: 'index', index, when: " ${anyAttribute('http.header.X-Site'):notNull()}\n" }],
    });
    for (const site of ['north', 'south']) await flow.post('v\n1\n', { 'x-site': site });
    await flow.call('runFlowOnce');
    await flow.reaches({ once: false, queue: { done: 2 } });
    expect(await valuesOf(index, 'site')).toEqual(['north', 'south']);
  });

  test('a form is refused', async () => {
    const flow = await saveFlow(host(), { ...POSTS, name: newName() });
    const form = new FormData();
    form.append('file', new Blob(['v\n1\n']), 'a.csv');
    expect(await flow.post(form)).toMatchObject({
      status: 400,
      message: expect.stringContaining('--data-binary'),
    });
    expect(await flow.files()).toEqual([]);
  });

  test('none is accepted while a removal may still go on, however slow that is', async () => {
    const flow = await scene({}, {});
    const posts = await saveFlow(host(), { ...POSTS, name: newName() });
    await flow.editRecord(`flow:${posts.name}`, (record) => (record.removingUntil = 1));
    expect((await posts.post('v\n1\n')).status).toBe(503);
    await posts.call('discardFlowFiles', { ids: (await posts.files()).map(({ id }) => id) });
    await posts.call('runFlowOnce');
    expect((await posts.post('v\n2\n', { filename: newName() })).status).toBe(200);
  });
});

describe('merges', () => {
  test('files whose paths differ go apart', async () => {
    const files = { 'acme_1.log': 'a1\n', 'zeta_1.log': 'z1\n', 'acme_2.log': 'a2\n' };
    const flow = await scene(files, { path: "${filename:substringBefore('_')}.log", merge: {} });
    await flow.once();
    expect([filesIn(flow.to).map((name) => name.slice(0, 4)), textsIn(flow.to)]).toEqual([
      ['acme', 'zeta'],
      ['a1\na2\n', 'z1\n'],
    ]);
  });

  test.each([
    [{}, 'ann,north'],
    [{ header: false }, 'ann,north'],
  ])('headerless files keep a first row that they share: %j %s', async (read, row) => {
    const other = ['bob,south', 'cy,west'];
    const flow = await scene(
      { 'a.csv': `${row}\n${other[0]}\n`, 'b.csv': `${row}\n${other[1]}\n` },
      { merge: {} },
      { read },
    );
    await flow.once();
    expect(textsIn(flow.to).join('')).toBe(`${row}\n${other[0]}\n${row}\n${other[1]}\n`);
  });

  test('files of no known format are joined as bytes, or put into a zip archive', async () => {
    const files = { 'a.bin': Buffer.of(0, 1, 2), 'sub/b.pdf': Buffer.from('%PDF-\0') };
    const flow = await scene(files, { merge: {} }, { source: { after: 'keep' } });
    expect((await flow.once()).lastError.message).toContain('merge.as');
    const [destination] = flow.definition.destinations;
    await flow.edit({
      destinations: ['bytes', 'zip'].map((as) => ({
        ...destination,
        path: `${as}/\${filename}`,
        merge: { as },
      })),
    });
    await flow.call('retryFlowFiles');
    await flow.once();
    const [bytes, zip] = filesIn(flow.to).map((path) => readFileSync(join(flow.to, path)));
    expect([bytes.length, filesIn(flow.to)[1].endsWith('.zip')]).toEqual([9, true]);
    expect(Object.values(files).every((content) => bytes.includes(content))).toBe(true);
    const members = Object.entries(unzipSync(zip)).map(([name, content]) => [name, Buffer.from(content)]);
    expect(Object.fromEntries(members)).toEqual(files);
  });
});

test("a destination's counts follow it through an edit, also those that were kept by position", async () => {
  const flow = await scene({ 'a.log': 'one\n' }, {});
  await flow.once();
  await flow.editRecord(`flow_activity:${flow.name}`, ({ counts }) => (counts.destinations = [5]));
  await flow.edit({ destinations: [{ type: 'index' }, ...flow.definition.destinations] });
  expect((await flow.status()).counts).toMatchObject({
    destinations: [0, 6],
    sizes: [{ bytesAfter: 0 }, { bytesAfter: 4 }],
  });
});

test('a dry run of a failed file shows the folder, the rows and their types', async () => {
  const flow = await scene({ 'a.csv': 'n,v\n1,x\n2,y,z\n' }, { format: 'orc' });
  await flow.once();
  const [{ id }] = await flow.files('failed');
  put(join(flow.from, 'a.csv'), 'n,v\n1,x\n');
  const { files } = (await request(host(), 'dryRunFlow', { flow: flow.definition, file: id })).body;
  expect(files[0].copies[0].targets).toMatchObject([
    {
      folder: `top/${flow.name}/out`,
      target: 'a.orc',
      documents: ['{"n":1,"v":"x"}'],
      columns: [
        { name: 'n', type: 'int64' },
        { name: 'v', type: 'string' },
      ],
    },
  ]);
});
