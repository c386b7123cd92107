/** What a user may ask of a load. The panel, the API and the command line all speak these schemas. */
import * as z from 'zod';
import { dateFormatFault } from './date_format';
import { FORMAT_CHOICES } from './input_formats';

export const FIELD_TYPES = [
  'keyword',
  'text',
  'boolean',
  'byte',
  'short',
  'integer',
  'long',
  'unsigned_long',
  'float',
  'double',
  'date',
  'date_nanos',
  'ip',
  'binary',
  'object',
  'nested',
  'flat_object',
  'geo_point',
  'geo_shape',
  'knn_vector',
] as const;

function isTimeZone(name: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone: name }));
  } catch {
    return false;
  }
}

const timeZone = z.string().refine(isTimeZone, 'is not a time zone; use a name such as Europe/London');
const jsonObject = z.record(z.string(), z.unknown());

const fieldOverride = z.strictObject({
  name: z.string().min(1).optional(),
  type: z.enum(FIELD_TYPES).optional(),
  include: z.boolean().optional(),
  /** Of a `text` field, such as `english`. */
  analyzer: z.string().min(1).max(255).optional(),
  timeZone: timeZone.optional(),
});

/** By way of a Map, since zod's own records drop a column named `__proto__`. */
const fieldOverrides = z
  .preprocess(
    (given) => (jsonObject.safeParse(given).success ? new Map(Object.entries(given as object)) : given),
    z.map(z.string(), fieldOverride, 'must be an object'),
  )
  .transform((overrides) => Object.fromEntries(overrides));

export const planOptions = z.strictObject({
  index: z.string().optional(),
  /** The key of the field whose values become document ids, or the keys of several. */
  id: z
    .union([
      z.string(),
      z
        .array(z.string())
        .min(1)
        .max(32)
        .refine((keys) => new Set(keys).size === keys.length, 'names a column twice'),
    ])
    .optional(),
  /** `index` overwrites a document of the same id. It needs `id`. */
  operation: z.enum(['create', 'index']).optional(),
  /** With `index`: the key of the field whose greatest value wins among the rows of one id, across runs too. */
  orderBy: z.string().optional(),
  /** With `index`: a row whose field of this key has this value deletes the document of its id. */
  deleteWhen: z.strictObject({ column: z.string(), value: z.string().min(1).max(1000) }).optional(),
  pipeline: z.string().min(1).optional(),
  /** The zone of every timestamp that has none. */
  timeZone: timeZone.optional(),
  /** By field key. */
  fields: fieldOverrides.optional(),
  /** Adds `geo_point` fields, by name, each made of the columns with these keys. */
  points: z.record(z.string().min(1), z.strictObject({ lat: z.string(), lon: z.string() })).optional(),
  /** As OpenSearch takes them. They win over what is inferred. */
  mappings: jsonObject.optional(),
  settings: jsonObject.optional(),
});

const dateFormat = z
  .string()
  .max(1000)
  .superRefine((text, context) => {
    const message = dateFormatFault(text);
    if (message) context.addIssue({ code: 'custom', message });
  });

/** Each is found from the file unless it is given. Parquet and Avro files describe themselves and need none. */
export const readOptions = z.strictObject({
  /** `json` is an array of objects. `all` takes every format from folders, and reads each file as what it is. */
  format: z.enum(FORMAT_CHOICES).optional(),
  /** A label of the WHATWG Encoding Standard, such as `windows-1252`. */
  encoding: z.string().min(1).max(40).optional(),
  delimiter: z.string().length(1).optional(),
  /** False: a `"` is a character like any other. */
  quotes: z.boolean().optional(),
  /** What encloses a field, in place of `"`. */
  quoteChar: z.string().length(1).optional(),
  header: z.boolean().optional(),
  /** A row may leave out its last fields, which are then empty. */
  shortRows: z.boolean().optional(),
  /** Lines above the header, or above the first row. */
  skipLines: z.number().int().min(0).optional(),
  decimalMark: z.enum(['.', ',']).optional(),
  dateOrder: z.enum(['dmy', 'mdy']).optional(),
  /** Each is `PATTERN` for any column, or `COLUMN=PATTERN`. */
  dateFormat: z.array(dateFormat).max(100).optional(),
  /** Texts that stand for no value, beside an empty field. */
  nulls: z.array(z.string().max(100)).max(20).optional(),
  /** The text of an Avro schema (`.avsc`), which names and types the columns. */
  schema: z.string().max(1000000).optional(),
  /** In a JSON file that is one object: the key of the list that holds the rows, such as `hits.hits`. */
  records: z.string().max(1000).optional(),
  /** The sheet of a workbook to read. */
  sheet: z.string().min(1).max(255).optional(),
});

const source = z.union([
  z.strictObject({ root: z.string(), path: z.string() }),
  z.strictObject({ upload: z.string() }),
]);

export const loadRequest = z.strictObject({
  /** Files, folders and data sets in a configured root, and finished uploads. */
  sources: z.array(source).min(1).max(100_000),
  /** A regular expression for the whole name of files found in folders. Default: the endings of `read.format`, else `.parquet`. */
  filter: z.string().max(1000).optional(),
  recursive: z.boolean().optional(),
  onChange: z.enum(['hold', 'replace', 'append']).optional(),
  /** Lets a replace leave fewer than half of the rows. */
  allowShrink: z.boolean().optional(),
  /** For every file. */
  read: readOptions.optional(),
  /** For every plan. */
  options: planOptions.optional(),
  /** For one plan, by its `key`. They win over `options`. */
  plans: z.record(z.string(), planOptions).optional(),
});

export type FieldType = (typeof FIELD_TYPES)[number];
export type FieldOverride = z.infer<typeof fieldOverride>;
export type PlanOptions = z.infer<typeof planOptions>;
export type Source = z.infer<typeof source>;
export type LoadRequest = z.infer<typeof loadRequest>;
