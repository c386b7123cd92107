/** The types for writing a custom processor. The package ships this file as `parquet-ingest/processor`. */

/** A decimal number with all its digits, such as `12.50`. */
export interface Decimal {
  readonly text: string;
}

/**
 * 64-bit integers and durations come as `bigint`, other integers and floats as `number`, dates and times as ISO 8601
 * text, bytes and geometry (WKB) as `Uint8Array`, and maps as `Map`. A `Date` may be returned, but never arrives.
 */
export type Value =
  | null
  | boolean
  | number
  | bigint
  | Decimal
  | string
  | Date
  | Uint8Array
  | Value[]
  | Map<string, Value>
  | Row;

/** A field that is null is left out. */
export interface Row {
  [field: string]: Value | undefined;
}

export type PropertyValue = string | number | boolean | string[];

/** One input of the processor's form. */
export interface Property {
  name: string;
  label?: string;
  description?: string;
  /** Default: `text`. An `expression` arrives evaluated over the file's attributes. */
  type?: 'text' | 'expression' | 'number' | 'boolean' | 'list' | 'choice';
  choices?: string[];
  required?: boolean;
  default?: PropertyValue;
}

export interface Context {
  readonly properties: Record<string, PropertyValue>;
  /** The file's attributes. Later steps and destinations see what is set here. `uuid` cannot change. */
  readonly attributes: Map<string, string>;
  /** When the flow first met the file, in milliseconds. Unlike `Date.now()`, it is the same on a retry. */
  readonly now: number;
  decimal(text: string): Decimal;
}

export interface Line {
  text: string;
  /** Empty only on a last line that has no line break. */
  end: '\n' | '\r\n' | '';
}

/** A file's bytes, a piece at a time. Each loop over it starts at the beginning. */
export interface Content extends AsyncIterable<Uint8Array> {
  /** Throws when the bytes are not UTF-8. */
  lines(): AsyncIterable<Line>;
}

export type Output = string | Uint8Array | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;

interface Declaration {
  /** What a flow calls it. */
  name: string;
  description?: string;
  properties?: Property[];
}

export interface ContentProcessor extends Declaration {
  /** Gives the new content, or nothing to keep the old. A throw fails the file. */
  content(content: Content, context: Context): Output | void | Promise<Output | void>;
}

export interface RecordProcessor extends Declaration {
  /** Gives the row to load, or `null` to filter it out. A throw fails the file. */
  record(record: Row, context: Context): Row | null | Promise<Row | null>;
}

/** What a module exports, as `module.exports` or as its default. */
export type Processor = ContentProcessor | RecordProcessor;

export interface TestInput {
  content?: string | Uint8Array;
  records?: Row[];
  attributes?: Record<string, string>;
  properties?: Record<string, PropertyValue>;
  now?: number;
}

export interface TestResult {
  outcome: 'success' | 'failure';
  /** Why it failed. The rest of the result is then the input, untouched. */
  reason?: string;
  content: Uint8Array;
  /** `content` as UTF-8. */
  text: string;
  records: Row[];
  filtered: number;
  attributes: Record<string, string>;
}

export type TestProcessor = (processor: Processor, input: TestInput) => Promise<TestResult>;
