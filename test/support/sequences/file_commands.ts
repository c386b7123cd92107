/** What happens to the files between runs. */
import fc from 'fast-check';
import { command, fileOf, pick, picked, sometimes } from './command';
import { isWhole, keyOf, linesOf } from './files';
import type { Model } from './model';
import type { World } from './world';

const name = fc.constantFrom('a', 'b', 'c');
const bad = sometimes(4);

const named = (base: string, { setup }: Model) => `${base}.${setup.format}`;

export function write(model: Model, world: World, path: string, text: string, verb = 'write'): void {
  world.story.push(`${verb} ${path} ${JSON.stringify(text)}`);
  world.write(model, path, text);
}

export const newText = (world: World, rows: number, lastIsBad = false) =>
  Array.from({ length: rows }, (_, n) => world.newLine(lastIsBad && n === rows - 1)).join('');

function rename(model: Model, world: World, from: string, to: string): void {
  if (from === to) return;
  world.story.push(`rename ${from} ${to}`);
  world.rename(model, from, to);
}

/** Finishes the last line, as its writer would. */
const finished = (text: string) => (text.endsWith('\n') ? text : `${text}${isWhole(text) ? '' : 'z.'}\n`);

export const FILE_COMMANDS = [
  command('write', 2, { name, rows: fc.constantFrom(1, 2, 3, 5), bad }, (input, model, world) =>
    write(model, world, named(input.name, model), newText(world, input.rows, input.bad)),
  ),
  command('change', 3, { file: pick, row: pick, bad }, (input, model, world) => {
    const path = fileOf(model, input.file);
    const lines = linesOf(finished(model.disk.get(path))).map((line) => `${line}\n`);
    const at = input.row % lines.length;
    lines[at] = world.newLine(input.bad, keyOf(lines[at]));
    write(model, world, path, lines.join(''), 'change');
  }),
  command('grow', 4, { file: pick, bad, cut: fc.constantFrom(0, 0, 0, 1, 2) }, (input, model, world) => {
    const path = fileOf(model, input.file);
    const text = finished(model.disk.get(path)) + world.newLine(input.bad);
    const cut = model.setup.format === 'parquet' ? 0 : input.cut;
    write(model, world, path, text.slice(0, text.length - cut), 'grow');
  }),
  command('revert', 2, { file: pick, back: fc.nat(2) }, ({ file, back }, model, world) => {
    const earlier = world.runs.flatMap(({ shown }) => [...shown.values()].map(({ text }) => text));
    const path = fileOf(model, file);
    const text = picked(
      [...new Set(earlier.reverse())].filter((old) => old !== model.disk.get(path)),
      back,
    );
    if (text) write(model, world, path, text, 'revert');
  }),
  command('copy', 2, { file: pick, name }, (input, model, world) =>
    write(model, world, named(input.name, model), model.disk.get(fileOf(model, input.file)), 'copy'),
  ),
  command('rename', 1, { file: pick, name }, (input, model, world) =>
    rename(model, world, fileOf(model, input.file), named(input.name, model)),
  ),
  command('rotate', 1, { file: pick, name }, (input, model, world) => {
    const path = fileOf(model, input.file);
    rename(model, world, path, named(input.name, model));
    write(model, world, path, newText(world, 1));
  }),
  command('gzip', 1, { file: pick }, ({ file }, model, world) => {
    const path = fileOf(model, file);
    if (model.setup.format !== 'parquet') rename(model, world, path, path.replace(/(\.gz)?$/, '.gz'));
  }),
].flat();
