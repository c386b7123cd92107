/** Turns the options of `load`, `preview` and `convert` into the request that the API takes too. */
import type { ReadOptions } from '../../common/formats';
import { keyOption } from '../../common/keys';
import { loadRequest, readOptions, type FieldOverride, type LoadRequest } from '../../common/options';
import { parse } from '../../common/parse';
import { Problem } from '../../common/problem';
import { indexNameProblem, isExpression } from '../engine/plan/index_name';
import { sourceAt } from '../engine/sources/resolver';
import { readOptionFile } from './connection';
import { readConfig, readSettings } from './session';

/** `schema` is the path of a file here. */
export interface RequestOptions extends ReadOptions {
  config?: string;
  filter?: string;
  recursive?: boolean;
  onChange?: string;
  allowShrink?: boolean;
  index?: string;
  id?: string[];
  upsert?: boolean;
  orderBy?: string;
  deleteWhen?: string[];
  pipeline?: string;
  timeZone?: string[];
  type?: string[];
  point?: string[];
  rename?: string[];
  exclude?: string[];
  mappings?: string;
  settings?: string;
}

/** Splits at the last `=`, so that a column's own name may have one. */
function pair(option: string, text: string): [string, string] {
  const at = text.lastIndexOf('=');
  if (at < 0) throw new Problem('invalid', `${option} takes COLUMN=VALUE, not "${text}".`);
  return [text.slice(0, at), text.slice(at + 1)];
}

function pointOption(text: string) {
  const [, name, lat, lon] = /^([^=]+)=([^,]+),(.+)$/.exec(text) ?? [];
  if (!name) throw new Problem('invalid', `--point takes NAME=LATITUDE,LONGITUDE, not "${text}".`);
  return [name, { lat, lon }];
}

async function jsonOption(option: string, value?: string): Promise<unknown> {
  if (value === undefined) return undefined;
  if (!value.trimStart().startsWith('{')) return readSettings(value);
  try {
    return JSON.parse(value);
  } catch (error) {
    throw new Problem('invalid', `${option} is not JSON: ${(error as Error).message}`);
  }
}

async function readOptionsOf(given: RequestOptions): Promise<object | undefined> {
  const read: ReadOptions = Object.fromEntries(
    Object.entries(given).filter(([name]) => Object.hasOwn(readOptions.shape, name)),
  );
  if (read.delimiter === 'tab' || read.delimiter === '\\t') read.delimiter = '\t';
  read.delimiter &&= read.delimiter.replace(/^\\(?:x|u00)([\da-f]{2})$/i, (_, code) =>
    String.fromCharCode(parseInt(code, 16)),
  );
  if (read.schema !== undefined) read.schema = new TextDecoder().decode(readOptionFile(read.schema));
  return Object.keys(read).length > 0 ? read : undefined;
}

export async function requestOf(paths: string[], given: RequestOptions): Promise<LoadRequest> {
  const { filter, recursive, onChange, allowShrink, index, pipeline, timeZone = [] } = given;
  const id = keyOption(given.id ?? []);
  const badName = index !== undefined && !isExpression(index) && indexNameProblem(index);
  if (badName) throw new Problem('invalid', badName);
  if (given.upsert && id === undefined) throw new Problem('invalid', '--upsert needs --id.');
  const [deletion, ...more] = (given.deleteWhen ?? []).map((text) => pair('--delete-when', text));
  if (more.length > 0) throw new Problem('invalid', '--delete-when can be given only once.');
  if (!given.upsert && (deletion || given.orderBy !== undefined))
    throw new Problem('invalid', `${deletion ? '--delete-when' : '--order-by'} needs --id and --upsert.`);

  const fields = new Map<string, object>();
  const override = (key: string, setting: keyof FieldOverride, value: unknown) =>
    fields.set(key, { ...fields.get(key), [setting]: value });
  const pairs = [
    ['--type', 'type', given.type ?? []],
    ['--rename', 'name', given.rename ?? []],
    ['--time-zone', 'timeZone', timeZone.filter((text) => text.includes('='))],
  ] as const;
  for (const [option, setting, texts] of pairs) {
    for (const [key, value] of texts.map((text) => pair(option, text))) override(key, setting, value);
  }
  for (const key of given.exclude ?? []) override(key, 'include', false);

  const options = {
    index,
    id,
    operation: given.upsert ? 'index' : undefined,
    orderBy: given.orderBy,
    deleteWhen: deletion && { column: deletion[0], value: deletion[1] },
    pipeline,
    timeZone: timeZone.find((text) => !text.includes('=')),
    fields: fields.size > 0 ? Object.fromEntries(fields) : undefined,
    points: given.point && Object.fromEntries(given.point.map(pointOption)),
    mappings: await jsonOption('--mappings', given.mappings),
    settings: await jsonOption('--settings', given.settings),
  };
  const read = await readOptionsOf(given);
  const rootNames = Object.keys((await readConfig(given)).roots);
  const sources = paths.map((path) => sourceAt(path, rootNames));
  return parse(loadRequest, { sources, filter, recursive, onChange, allowShrink, read, options });
}
