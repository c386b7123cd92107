import { join } from 'path';
import { Linter } from 'eslint';
import { parser } from 'typescript-eslint';
import config from '../../eslint.config';

const ROOT = join(__dirname, '../..');
const block: any = config.find(({ plugins }) => plugins?.project);

/** The messages of one of the project's rules, were `file` to hold `code`. */
function lint(rule: string, file: string, code: string): string[] {
  const rules = { [`project/${rule}`]: block.rules[`project/${rule}`] };
  const only: any = { files: block.files, plugins: block.plugins, languageOptions: { parser }, rules };
  return new Linter({ cwd: ROOT }).verify(code, only, join(ROOT, file)).map(({ message }) => message);
}

describe('layers', () => {
  test.each([
    ['server/engine/formats/new.ts', "import { a } from '../columns/batch';"],
    ['server/engine/formats/csv/new.ts', "import { a } from '../format';"],
    ['server/engine/basics/new.ts', "import { a } from '../../../common/problem'; import 'fs';"],
    ['public/new.ts', "import { a } from '../common/problem';"],
  ])('%s may hold %s', (file, code) => expect(lint('layers', file, code)).toEqual([]));

  test.each([
    ['server/engine/formats/new.ts', "import { a } from '../documents/encoder';"],
    ['server/engine/formats/new.ts', "import type { A } from '../sources/entry';"],
    ['server/engine/formats/new.ts', "export * from '../sources/entry';"],
    ['server/engine/formats/new.ts', "void import('../sources/entry');"],
    ['server/engine/formats/new.ts', "type A = import('../sources/entry').Entry;"],
    ['server/engine/stores/new.ts', "import { a } from '../columns/batch';"],
    ['server/engine/flows/new.ts', "import { a } from '../engine';"],
    ['public/new.ts', "import { a } from '../server/engine/basics/bytes';"],
    ['common/new.ts', "import { a } from '../public/api_client';"],
  ])('%s may not hold %s', (file, code) => {
    expect(lint('layers', file, code)).toEqual([expect.stringContaining('may not import from')]);
  });

  test('a new folder of the engine must be given a row', () => {
    expect(lint('layers', 'server/engine/other/new.ts', "import '../engine';")).toEqual([
      'This folder has no row in eslint.config.js.',
    ]);
  });
});

describe('no-cycles', () => {
  test('names the files of a cycle, also one of types', () => {
    expect(
      lint('no-cycles', 'server/engine/basics/calendar.ts', "import type { A } from './int64';"),
    ).toEqual([
      'Import cycle: server/engine/basics/calendar.ts > server/engine/basics/int64.ts > server/engine/basics/calendar.ts',
    ]);
  });

  test('allows an import that does not lead back', () => {
    expect(lint('no-cycles', 'server/engine/basics/int64.ts', "import { a } from './calendar';")).toEqual([]);
  });
});

describe('worker-boundary', () => {
  const fromLoad = (code: string) => lint('worker-boundary', 'server/engine/load/new.ts', code);

  test.each(['../formats', '../worker/thread/read', '../stores', '../documents/encoder', 'apache-arrow'])(
    'the main thread may import only types from %s',
    (from) => {
      expect(fromLoad(`import { a } from '${from}';`)).toEqual([expect.stringContaining('worker code')]);
      expect(fromLoad(`import type { A } from '${from}';`)).toEqual([]);
    },
  );

  test('the pool is the way in, and workers load what they need', () => {
    expect(fromLoad("import { Thread } from '../worker/pool';")).toEqual([]);
    expect(lint('worker-boundary', 'server/engine/worker/thread/new.ts', "import '../../formats';")).toEqual(
      [],
    );
  });
});
