/** "Keep watching this folder": the flow that goes on with what a load did. */
import { defaultFileFilter } from '../../../../common/flow_defaults';
import type { IndexDestination } from '../../../../common/flows';
import { TABLE_ENDING } from '../../../../common/formats';
import type { PlanOptions, Source } from '../../../../common/options';
import type { RunReport } from '../../../../common/report';
import type { SyncRequest } from '../../../../common/sync';
import { own } from '../../../choices';
import { blankRecipe } from './draft';
import type { FlowDraft } from './draft';

export type ServerSource = Extract<Source, { root: string }>;

/** A flow takes an archive whole, so a member stands for its archive. */
export const serverSources = ({ request }: Pick<RunReport, 'request'>) =>
  request.sources
    .filter((source): source is ServerSource => 'root' in source)
    .map(({ root, path }) => ({ root, path: path.replace(/(\.zip)\/.*/is, '$1') }));

export const namesOf = (path: string) => path.split('/').filter((name) => name && name !== '.');

const quoted = (text: string) => `'${text.replace(/['\\]/g, '\\$&')}'`;

/** `isFolder` tells what the load's first source is. */
export function draftOfRun(report: RunReport, isFolder: boolean): FlowDraft {
  const { filter, recursive, read, onChange } = report.request;
  const [{ root, path }, ...others] = serverSources(report);
  const wholeFolder = isFolder && others.length === 0;
  const paths = [path, ...others.filter((other) => other.root === root).map((other) => other.path)].map(
    namesOf,
  );
  const folder = wholeFolder ? paths[0] : commonStart(paths.map((names) => names.slice(0, -1)));
  const goesDeeper = isFolder || paths.some((names) => names.length > folder.length + 1);

  const destinations = destinationsOf(report, isFolder);
  const blank = blankRecipe();
  return {
    shownAs: 'form',
    flow: {
      ...blank,
      name: flowName(folder[folder.length - 1] ?? root) || blank.name,
      source: {
        type: 'folder',
        root,
        directory: folder.join('/'),
        recursive: goesDeeper && (recursive ?? true),
        fileFilter: filter ?? filterOf(report),
      },
      read,
      destinations,
    },
    notices: [
      {
        tone: 'primary',
        title: 'This flow has the options of the load. Rows that are in already are not added again.',
        points: [
          !wholeFolder &&
            'The load took only what was picked. The flow takes every file that its filter accepts.',
          destinations.some(({ index }) => index === undefined) &&
            'Each file goes to an index that is named after it. To gather them in one, give an index name.',
          onChange === 'replace' &&
            'Like the load, it replaces the old rows of a file that changes. See Load options.',
          paths.length < report.request.sources.length &&
            'Uploads and other roots are left out: a flow has one source.',
        ].filter((point): point is string => Boolean(point)),
      },
    ],
  };
}

/** Names that end like those that were picked. A folder gave the files of its format. */
function filterOf(report: RunReport): string | undefined {
  const found = serverSources(report).map(
    ({ path }) => (TABLE_ENDING.exec(path) ?? /\.zip$/i.exec(path))?.[0],
  );
  if (report.request.read?.format && found.includes(undefined)) return undefined;
  const endings = found.map((ending) => ending ?? '.parquet');
  const patterns = [...new Set(endings.map((ending) => ending.toLowerCase().replaceAll('.', '\\.')))];
  const filter = `(?i).*${patterns.length > 1 ? `(${patterns.join('|')})` : patterns[0]}`;
  return filter === defaultFileFilter(report.request.read) ? undefined : filter;
}

const flowName = (text: string) =>
  text
    .toLowerCase()
    .replace(/[^a-z0-9_]+/g, '-')
    .replace(/^[_-]+/, '')
    .slice(0, 64);

function commonStart([first, ...others]: string[][]): string[] {
  const end = first.findIndex((name, at) => others.some((names) => names[at] !== name));
  return end < 0 ? first : first.slice(0, end);
}

/** Options that were chosen for some files of several go on applying to those alone: a plan's key is their `default.index`. */
function destinationsOf(
  { request, fileCount, indices, sync }: RunReport,
  isFolder: boolean,
): IndexDestination[] {
  const { options = {}, plans = {}, onChange } = request;
  const { swap } = request as SyncRequest;
  if (sync) return [{ type: 'index', ...options, sync: { to: isFolder ? 'all' : 'newest', swap } }];
  const destination = (chosen: PlanOptions = {}): IndexDestination => {
    const fields = Object.entries(chosen.fields ?? {}).map(([key, field]) => [
      key,
      { ...own(options.fields, key), ...field },
    ]);
    const merged = fields.length > 0 ? { ...options.fields, ...Object.fromEntries(fields) } : options.fields;
    return { type: 'index', ...options, ...chosen, fields: merged, onChange };
  };
  const keys = Object.keys(plans);
  if (options.index !== undefined) return [destination(own(plans, options.index))];
  const areAlike = new Set(keys.map((key) => JSON.stringify(plans[key]))).size === 1;
  if (keys.length === 0 || (areAlike && fileCount === 1))
    return [destination({ ...(fileCount === 1 && { index: indices[0] }), ...Object.values(plans)[0] })];
  return [
    ...keys.map((key) => ({
      ...destination(plans[key]),
      name: key,
      when: `\${default.index:equals(${quoted(key)})}`,
    })),
    {
      ...destination(),
      name: 'Other files',
      when: `\${default.index:in(${keys.map(quoted).join(', ')}):not()}`,
    },
  ];
}
