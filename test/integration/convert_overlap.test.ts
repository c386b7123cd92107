/** `convert` never writes onto its input or into it, however the two are named. */
import { linkSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'fs';
import { join } from 'path';
import { stringify } from 'yaml';
import { cli } from '../support/cli';
import { newFolder, put } from '../support/loading';
import { needs } from '../support/needs';
import { startSftp } from '../support/stores';

const ROWS = '{"n": 1, "day": "a"}\n';
const CONVERTED = '{"n":1,"day":"a"}\n';

function converter(roots, cwd?) {
  const config = put(
    join(newFolder(), 'config.yml'),
    stringify({ roots, writableRoots: Object.keys(roots) }),
  );
  return async (input, ...out) => {
    const { code, stderr } = await cli(
      ['convert', input, '--to', 'ndjson', '--format', 'ndjson', '--config', config, '--out', ...out],
      { cwd },
    );
    return `${code} ${stderr}`;
  };
}

const IS_INPUT = /^2 .*is the input/;
const LIES_IN = /^2 .*lies in the folder/;

test.each([
  ['a:x.ndjson', 'd/x.ndjson', IS_INPUT],
  ['d/x.ndjson', 'a:x.ndjson', IS_INPUT],
  ['a:x.ndjson', 'linked:x.ndjson', IS_INPUT],
  ['a:x.ndjson', 'to_d/x.ndjson', IS_INPUT],
  ['a:x.ndjson', 'hard.ndjson', IS_INPUT],
  ['soft.ndjson', 'a:x.ndjson', IS_INPUT],
  ['links', 'd/x.ndjson', IS_INPUT],
  ['a:', 'd/new/y.ndjson', LIES_IN],
  ['d', 'linked:sub/new/y.ndjson', LIES_IN],
  ['d', 'to_sub/new/y.ndjson', LIES_IN],
  ['a:', 'to_d/parts --partition-by day', LIES_IN],
])('%s is not converted to %s', async (input, out, message) => {
  const top = newFolder();
  const at = (path) => join(top, path);
  for (const folder of ['d/sub', 'links']) mkdirSync(at(folder), { recursive: true });
  put(at('d/x.ndjson'), ROWS);
  linkSync(at('d/x.ndjson'), at('hard.ndjson'));
  const links = {
    to_d: 'd',
    to_sub: 'd/sub',
    'soft.ndjson': 'd/x.ndjson',
    'links/other.ndjson': 'd/x.ndjson',
  };
  for (const [link, target] of Object.entries(links)) symlinkSync(at(target), at(link));

  const convert = converter({ a: at('d'), linked: at('to_d') }, top);
  expect(await convert(input, ...out.split(' '))).toMatch(message);
  expect([readdirSync(at('d')).sort(), readdirSync(at('d/sub'))]).toEqual([['sub', 'x.ndjson'], []]);
  expect(readFileSync(at('d/x.ndjson'), 'utf8')).toBe(ROWS);
});

test('a copy of the input, in a folder that looks the same, is replaced', async () => {
  const [from, to] = [newFolder(), newFolder()];
  for (const folder of [from, to]) put(join(folder, 'x.ndjson'), ROWS);
  expect(await converter({ from, to })('from:', 'to:x.ndjson')).toMatch(/^0 /);
  expect([from, to].map((folder) => readFileSync(join(folder, 'x.ndjson'), 'utf8'))).toEqual([
    ROWS,
    CONVERTED,
  ]);
  expect(readdirSync(to)).toEqual(['x.ndjson']);
});

needs('sftp').test('two roots that reach one folder of a server are found out', async () => {
  const sftp = await startSftp();
  try {
    const root = await sftp.newRoot();
    await root.put('in/sub/x.ndjson', ROWS);
    const inner = { ...root.config, path: `${root.path}/in/sub` };
    const convert = converter({ server: root.config, inner, disk: root.path });
    expect(await convert('server:in/sub/x.ndjson', 'inner:x.ndjson')).toMatch(IS_INPUT);
    expect(await convert('server:in/sub/x.ndjson', 'disk:in/sub/x.ndjson')).toMatch(IS_INPUT);
    expect(await convert('inner:x.ndjson', join(root.path, 'in/sub/x.ndjson'))).toMatch(IS_INPUT);
    expect(await convert('disk:in', 'inner:new/y.ndjson')).toMatch(LIES_IN);
    expect(await convert('server:in', 'disk:in/parts', '--partition-by', 'day')).toMatch(LIES_IN);
    expect([await root.files(), `${await root.read('in/sub/x.ndjson')}`]).toEqual([
      ['in/sub/x.ndjson'],
      ROWS,
    ]);
    expect(await convert('inner:x.ndjson', 'disk:x.ndjson')).toMatch(/^0 /);
  } finally {
    await sftp.stop();
  }
});
