/** The README, the changelog and the pages under docs/, taken apart. */
import { readdirSync, readFileSync } from 'fs';
import { inProject } from '../../scripts/lib/project';

const FENCED = /^( *)```(\w*)\n(.*?)^ *```$/gms;

const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');

const anchorsIn = (text) =>
  [...text.replace(FENCED, '').matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading));

const docs = readdirSync(inProject('docs')).filter((name) => name.endsWith('.md'));

export const pages = ['README.md', 'CHANGELOG.md', ...docs.map((name) => `docs/${name}`)].map((path) => {
  const text = readFileSync(inProject(path), 'utf8');
  return { path, text, prose: text.replace(FENCED, ''), anchors: anchorsIn(text) };
});

export const textOf = (...names) =>
  names.map((name) => pages.find(({ path }) => path === `docs/${name}.md`).text).join('\n');

/** Each fenced block, by a name such as `flows#the-http-source sh`. A second of its kind there ends in ` 2`. */
export const blocks = new Map<string, string>();
for (const { path, text } of pages) {
  for (const { 1: indent, 2: language, 3: code, index } of text.matchAll(FENCED)) {
    const first = `${path.replace(/^docs\/|\.md$/g, '')}#${anchorsIn(text.slice(0, index)).at(-1)} ${language}`;
    const earlier = [...blocks.keys()].filter((name) => name.startsWith(first)).length;
    blocks.set(earlier ? `${first} ${earlier + 1}` : first, code.replaceAll(`\n${indent}`, '\n').trimStart());
  }
}

/** A shell block's lines, with continued ones joined. Each command needs the variables set before it. */
export function commandsOf(script: string) {
  const lines = script.replaceAll('\\\n', '').trim().split('\n');
  const variables = lines.filter((line) => /^(export )?\w+=/.test(line));
  return { variables, commands: lines.filter((line) => !variables.includes(line)) };
}

/** What stands in backticks in the first column of each table whose first heading starts so. */
export function firstColumn(text: string, heading: string): string[] {
  const tables = text.match(new RegExp(`^\\| ${heading}.*\\n(\\|.*\\n)+`, 'gm')) ?? [];
  const cells = tables
    .flatMap((table) => table.trim().split('\n').slice(2))
    .map((row) => row.split(' | ')[0]);
  return cells.flatMap((cell) => [...cell.matchAll(/`(.*?)`/g)].map(([, name]) => name));
}
