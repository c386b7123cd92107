/** How a custom processor is called, and what is accepted from it. A flow and the test helper share this. */
import { parse } from '../../../../../common/parse';
import { declaration, type ProcessorSpec } from '../../../../../common/processors';
import { propertyFaults, type Properties } from '../properties';
import type {
  Content,
  ContentProcessor,
  Context,
  Line,
  Output,
  Processor,
  RecordProcessor,
  Row,
} from './api';
import { decimal } from './decimal';
import { expectWellFormed, isPlainObject } from './field_types';

/** Attributes are kept in the ledger. */
const MOST_ATTRIBUTE_CHARACTERS = 256 * 1024;

export const takesRecords = (processor: Processor): processor is RecordProcessor => 'record' in processor;

export function specOf(exported: unknown): ProcessorSpec {
  const { content, record } = Object(exported);
  if (typeof (content ?? record) !== 'function' || (content && record)) {
    throw new Error('it must export an object with one of the functions content and record');
  }
  const spec = parse(declaration, exported);
  const [fault] = propertyFaults(
    spec.properties.map((property) => ({ ...property, required: false })),
    {},
  );
  if (fault) throw new Error(`the default of ${fault}`);
  return { ...spec, custom: true, takes: record ? 'records' : 'content' };
}

/** Lends a context to `work`, and returns the attributes as it leaves them. */
export async function withContext(
  given: { properties: Properties; attributes: Array<[string, string]>; now: number },
  work: (context: Context) => Promise<void>,
): Promise<Array<[string, string]>> {
  const attributes = new Map(given.attributes);
  const uuid = attributes.get('uuid');
  await work(Object.freeze({ properties: given.properties, attributes, now: given.now, decimal }));
  if (attributes.get('uuid') !== uuid) throw new Error('it changed the attribute "uuid"');
  for (const [name, value] of attributes) {
    if (typeof name !== 'string' || typeof value !== 'string') {
      throw new Error(`it set the attribute "${String(name)}" to something other than text`);
    }
  }
  const growth = JSON.stringify([...attributes]).length - JSON.stringify(given.attributes).length;
  if (growth > MOST_ATTRIBUTE_CHARACTERS) {
    throw new Error(`it set attributes of more than ${MOST_ATTRIBUTE_CHARACTERS} characters in all`);
  }
  return [...attributes];
}

async function* linesOf(pieces: AsyncIterable<Uint8Array>): AsyncIterable<Line> {
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  let rest = '';
  for await (const piece of pieces) {
    const lines = decoder.decode(piece, { stream: true }).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() as string;
    for (const text of lines) {
      yield text.endsWith('\r') ? { text: text.slice(0, -1), end: '\r\n' } : { text, end: '\n' };
    }
  }
  rest += decoder.decode();
  if (rest !== '') yield { text: rest, end: '' };
}

/** Hands the new content to `write`. Returns false when the processor keeps the old. */
export async function callContent(
  processor: ContentProcessor,
  pieces: () => AsyncIterable<Uint8Array>,
  context: Context,
  write: (piece: string | Uint8Array) => void,
): Promise<boolean> {
  const content: Content = {
    [Symbol.asyncIterator]: () => pieces()[Symbol.asyncIterator](),
    lines: () => linesOf(pieces()),
  };
  const output = await processor.content(content, context);
  if (output === undefined) return false;
  const isMany = (value: Output): value is Exclude<Output, string | Uint8Array> =>
    typeof value === 'object' &&
    !ArrayBuffer.isView(value) &&
    [Symbol.iterator, Symbol.asyncIterator].some((symbol) => symbol in Object(value));
  for await (const piece of isMany(output) ? output : [output]) {
    if (typeof piece === 'string') expectWellFormed(piece, 'its content');
    else if (!ArrayBuffer.isView(piece)) throw new Error('it gave content that is neither text nor bytes');
    write(piece);
  }
  return true;
}

export async function callRecord(
  processor: RecordProcessor,
  row: Row,
  context: Context,
): Promise<Row | null> {
  const result = await processor.record(row, context);
  if (result === null || isPlainObject(result)) return result;
  throw new Error('record() must return a plain object, or null to filter the row out');
}
