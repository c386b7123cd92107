/** The manual names what the code has, and nothing else. Its examples are run in ../integration/manual.test.ts. */
import { existsSync, readFileSync } from 'fs';
import { posix } from 'path';
import * as z from 'zod';
import { API_BASE, ENDPOINTS, intakePath } from '../../common/api';
import { config } from '../../common/config';
import { flow } from '../../common/flows';
import { loadRequest } from '../../common/options';
import { remoteRoot } from '../../common/roots';
import { inProject } from '../../scripts/lib/project';
import { firstColumn, pages, textOf } from '../support/manual';
import { filesUnder } from '../support/stores';

const found = (text, pattern) => [...new Set([...text.matchAll(pattern)].map(([, name]) => name))].sort();

/** The dotted path of every setting that holds no further ones. */
function settingsOf(schema): string[] {
  const under = ({ properties = {}, items, oneOf = [] }: any, path) => {
    const inner = [
      ...Object.entries(properties).flatMap(([name, one]) => under(one, [...path, name])),
      ...[items ?? [], oneOf].flat().flatMap((one) => under(one, path)),
    ];
    return inner.length > 0 ? inner : [path.join('.')];
  };
  return [...new Set<string>(under(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }), []))];
}

const namesOf = (...schemas) => [...new Set(schemas.flatMap(settingsOf).flatMap((path) => path.split('.')))];

test('every relative link leads to a file, and to a heading in it', () => {
  const broken = pages.flatMap(({ path, prose }) =>
    found(prose, /\]\((?!https?:)(.*?)\)/g)
      .filter((link) => {
        const [file, anchor] = link.split('#');
        const target = file ? posix.join(posix.dirname(path), file) : path;
        if (!anchor) return !existsSync(inProject(target));
        return !pages.find((page) => page.path === target)?.anchors.includes(anchor);
      })
      .map((link) => `${path}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test('every path of this repository that a page names exists', () => {
  const paths = pages.flatMap(({ prose }) =>
    found(prose, /`((?:common|public|scripts|server|test)\/[\w./]+)`/g),
  );
  const inTheZip = ['server/index.js'];
  expect(paths.filter((path) => !existsSync(inProject(path)) && !inTheZip.includes(path))).toEqual([]);
});

test('the README leads to every page', () => {
  const [readme, , ...docs] = pages;
  expect(found(readme.text, /\]\((docs\/[\w-]+\.md)\)/g)).toEqual(docs.map(({ path }) => path).sort());
});

test('each message under Troubleshooting is one that the code has', () => {
  const sources = ['server', 'public']
    .flatMap((folder) => filesUnder(inProject(folder)).map((path) => inProject(folder, path)))
    .map((path) => readFileSync(path, 'utf8').replace(/^\s*(\/\/|\/?\*).*/gm, ''));
  const messages = found(textOf('troubleshooting'), /"(.*?)"/g);
  expect(messages.length).toBeGreaterThan(20);
  expect(messages.filter((message) => !sources.some((code) => code.includes(message)))).toEqual([]);
});

describe('the command line', () => {
  const source = readFileSync(inProject('server/standalone/cli.ts'), 'utf8');

  test('has the commands that are listed', () => {
    const listed = firstColumn(textOf('command-line'), 'Command').map((usage) => usage.split(' ')[0]);
    expect([...new Set(listed)].sort()).toEqual(found(source, /^command\(\s*'([\w-]+)/gm));
  });

  test('has the options that are named', () => {
    const text = textOf('command-line', 'formats').replace(/--\[no-\](\w+)/g, '--$1 --no-$1');
    expect(found(text, /[` [](--(?!help)[a-z][a-z-]*)/g)).toEqual(found(source, /\(\s*'(--[\w-]+)/g));
  });
});

test('the routes are those that are listed', () => {
  const routes = [...Object.values(ENDPOINTS), ['POST', intakePath('{name}').replace(API_BASE, '')]];
  expect(firstColumn(textOf('api'), 'Route').sort()).toEqual(routes.map((route) => route.join(' ')).sort());
});

test("a host's settings are those that are listed", () => {
  const settings = settingsOf(config).map((path) => path.replace(/(?<=serviceAccount)\..*/, ''));
  expect(firstColumn(textOf('configuration'), 'Setting').sort()).toEqual([...new Set(settings)].sort());
});

test.each([
  ['a store', remoteRoot, ['stores']],
  ['a load request', loadRequest, ['api', 'formats', 'types', 'sync']],
  ['a flow', flow, ['flows', 'writing-files', 'expressions', 'processors', 'formats', 'monitoring', 'sync']],
])('every setting of %s is named, and no other is listed', (_, schema, names) => {
  const [text, settings] = [textOf(...names), namesOf(schema)];
  expect(settings.filter((name) => !new RegExp(`[\`".]${name}[\`"]|\\b${name}:\\s`).test(text))).toEqual([]);
  expect(firstColumn(text, 'Setting').filter((name) => !settings.includes(name))).toEqual([]);
});
