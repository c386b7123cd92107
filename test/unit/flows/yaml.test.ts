import { config } from '../../../common/config';
import { parse } from '../../../common/parse';
import { fromYaml } from '../../../server/engine/basics/yaml';
import { flowOf, formsOf } from '../../../server/engine/flows/forms';

const flowWith = (more) =>
  flowOf({
    yaml: `name: a\nsource: { type: folder, recursive: True, filesPerPoll: 1e3 }\ndestinations: [{ type: index }]\n${more}`,
  });
const propertiesOf = (text) =>
  flowWith(`processors: [{ type: filter_rows, properties: { ${text} } }]`).processors[0].properties;

test.each([
  '01234',
  '1.10',
  '007',
  '0x1F',
  '1e3',
  '+49',
  'True',
  'NULL',
  '~',
  '.inf',
  '12345678901234567890',
])('unquoted %s stays as it was typed', (text) => {
  expect(propertiesOf(`value: ${text}, values: [${text}, 5]`)).toEqual({ value: text, values: [text, '5'] });
  const { rules, read } = flowWith(
    `rules: { defaults: { ${text}: ${text} } }\nread: { nulls: [${text}, -999] }`,
  );
  expect([rules.defaults, read.nulls]).toEqual([{ [text]: text }, [text, '-999']]);
});

test('numbers and booleans stay so where they are wanted', () => {
  expect(flowWith('read: { skipLines: 02 }')).toMatchObject({
    source: { recursive: true, filesPerPoll: 1000 },
    read: { skipLines: 2 },
  });
  const settings = fromYaml(
    'roots: { a: { type: sftp, host: h, port: 22, user: 007, password: 123456 } }',
    config,
  );
  expect(settings.roots.a).toMatchObject({ port: 22, user: '007', password: '123456' });
});

test('a stored flow with numbers comes back from its YAML unchanged, and so keeps its ids', () => {
  const processors = [{ type: 'add_field', properties: { name: 'n', value: 1.1, replace: false } }];
  const flow = flowOf({
    flow: { name: 'a', source: { type: 'folder' }, processors, destinations: [{ type: 'index' }] },
  });
  expect(flowOf({ yaml: formsOf(flow).yaml })).toEqual(flow);
});

test.each([
  'password: *s3cret',
  'password: !s3cret',
  'password: !!s3cret x',
  'password: |s3cret',
  'password: @s3cret',
  'password: "s3cret',
  'password: "a\\s3cret"',
  'password: s3cret: x',
  'password: {s3cret}',
  'password: [s3cret',
  'password:s3cret',
  'password:s3cret: x',
  '{password:s3cret}',
  '{password: a,s3cret}',
  '{"password": s3cret" "x"}}',
])('%s is refused without its secret', (line) => {
  const yaml = `flows:\n  serviceAccount:\n    ${line}\n`;
  for (const read of [() => parse(config, fromYaml(yaml, config)), () => flowOf({ yaml })])
    expect(read).toThrow(
      expect.objectContaining({ kind: 'invalid', message: expect.not.stringContaining('s3cret') }),
    );
});
