/** `parquet-ingest/processor`: tries a processor in the caller's own process, under a flow's rules but for its limits. */
import { limits } from '../../../../../common/limits';
import { messageOf } from '../../../../../common/problem';
import { propertyFaults, resolveProperties } from '../properties';
import type { Context, Processor, Row, TestInput, TestProcessor, TestResult } from './api';
import { callContent, callRecord, specOf, takesRecords, withContext } from './calls';
import { TypeLearner, isPlainObject } from './field_types';

export { decimal } from './decimal';

/** Small, so that a processor which expects a whole file or line in one piece fails its test. */
const PIECE_BYTES = 7;

function copyOf<T>(value: T): T {
  if (Array.isArray(value)) return value.map(copyOf) as T;
  if (value instanceof Map) return new Map(copyOf([...value])) as T;
  return isPlainObject(value) ? (Object.fromEntries(copyOf(Object.entries(value))) as T) : value;
}

async function change(processor: Processor, given: TestResult, context: Context) {
  if (takesRecords(processor)) {
    const type = TypeLearner.ofRecords([], limits.parse({}));
    const records: Row[] = [];
    for (const row of copyOf(given.records)) {
      const result = await callRecord(processor, row, context);
      type.store(result);
      if (result) records.push(copyOf(result));
    }
    type.columns();
    return { records, filtered: given.records.length - records.length };
  }
  async function* pieces() {
    for (let at = 0; at < given.content.length; at += PIECE_BYTES) {
      yield Buffer.from(given.content.subarray(at, at + PIECE_BYTES));
    }
  }
  const written: Buffer[] = [];
  const changed = await callContent(processor, pieces, context, (piece) => written.push(Buffer.from(piece)));
  const content = Buffer.concat(written);
  return changed ? { content, text: content.toString() } : {};
}

/** Throws for what a flow would refuse to save: a wrong declaration, or wrong properties. */
export const testProcessor: TestProcessor = async (processor, input: TestInput = {}) => {
  const { records = [], attributes = {}, properties: given = {}, now = Date.now() } = input;
  const spec = specOf(processor);
  const faults = propertyFaults(spec.properties, given);
  if (faults.length > 0) throw new Error(`${spec.name}: ${faults.join('; ')}`);

  const content = Buffer.from(input.content ?? '');
  const text = content.toString();
  const untouched: TestResult = { outcome: 'success', content, text, records, filtered: 0, attributes };
  try {
    const before = Object.entries(attributes);
    const properties = resolveProperties(spec.properties, given, { attributes: new Map(before), now });
    let changes = {};
    const after = await withContext({ properties, attributes: before, now }, async (context) => {
      changes = await change(processor, untouched, context);
    });
    return { ...untouched, ...changes, attributes: Object.fromEntries(after) };
  } catch (error) {
    return { ...untouched, outcome: 'failure', reason: messageOf(error) };
  }
};
