/** Scratch folders, and short ways to scan them. */
import fs from 'fs';
import { tmpdir } from 'os';
import { dirname, join } from 'path';
import { limits } from '../../../common/limits';
import { fileIdentity } from '../../../server/engine/documents/ids';
import { openStore } from '../../../server/engine/stores';
import { openPart } from '../../../server/engine/transforms/open_part';
import { read } from '../../../server/engine/worker/thread/read';
import { scan } from '../../../server/engine/worker/thread/scan';
import { rowsOf } from '../../support/reading';

export const FIXTURES = join(__dirname, '../../fixtures');

const made = [];
afterAll(() => made.forEach((folder) => fs.rmSync(folder, { recursive: true, force: true })));

export const link = (target) => ({ target });

/** Names alone get a little content. In an object, a value is the content or a `link`. */
export function folderWith(...groups) {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'stores-')));
  made.push(folder);
  for (const group of groups) {
    for (const [name, content] of typeof group === 'string'
      ? [[group, 'PAR1']]
      : Object.entries<any>(group)) {
      const path = join(folder, name);
      fs.mkdirSync(dirname(path), { recursive: true });
      if (content.target) fs.symlinkSync(content.target, path);
      else fs.writeFileSync(path, content);
    }
  }
  return folder;
}

export const scanned = async (...input: Parameters<typeof scanOf>) => (await scanOf(...input)).entries;

export function scanOf(directory, path: string | string[] = '', options = {}) {
  const store = { kind: 'local', directory } as const;
  return scan({ store, path, label: '', recursive: true, limits: limits.parse({}), ...options });
}

/** By entry: its problem, or its parts' relative paths. */
export async function outline(...input: Parameters<typeof scanned>) {
  const entries = await scanned(...input);
  const lines = entries.map(({ path, problem, parts }) => [
    path,
    problem ?? parts.map((p) => p.relativePath),
  ]);
  expect(new Set(entries.map(({ path }) => path)).size).toBe(entries.length);
  return Object.fromEntries(lines);
}

export const valuesOf = (part) => Object.fromEntries(part.constants.map(({ name, json }) => [name, json]));

export const problem = (kind, text = '') => ({ kind, message: expect.stringContaining(text) });

/** A scanned part as a load opens it. `use` gets its table. */
export async function withTable({ store }, part, use) {
  const file = await openStore(store).open(part.path);
  try {
    return await use((await openPart(file, { ...part, store }, limits.parse({}))).table);
  } finally {
    await file.close();
  }
}

export const documentsOf = (entry, part = entry.parts[0]) =>
  withTable(entry, part, async (table) => (await rowsOf(table)).lines.map((line) => JSON.parse(line)));

/** The identity that a load gives a scanned part. */
export async function identityOf({ store, parts: [part] }) {
  let { events } = await read({ files: [{ store, part }], fields: [], limits: limits.parse({}) });
  while (!events.at(-1)?.end) events = [...events, ...(await read()).events];
  return events.at(-1).end.problem ?? fileIdentity(events.find(({ hash }) => hash).hash, part);
}
