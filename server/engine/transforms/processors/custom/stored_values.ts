/** Reads stored values as the types that they had in the file. A store has members as they first came, and keys as text. */
import type { Limits } from '../../../../../common/limits';
import type { ValueType } from '../../../../../common/values';
import { bufferOf } from '../../../basics/bytes';
import { batchOf } from '../../../columns/batch';
import { type StoredValue, toArrow } from '../../../columns/builders/to_arrow';
import { createEncoder } from '../../../documents/encoder';
import { fieldsOf, parseExactly } from './records';

const TEXTS_AT_ONCE = 1000;

/** From the JSON of a document, with its numbers as text. */
function fromJson(type: ValueType, json: unknown): StoredValue {
  if (json === null || json === undefined) return null;
  if (type.kind === 'list') return (json as unknown[]).map((item) => fromJson(type.element, item));
  const members = new Map(typeof json === 'object' ? Object.entries(json) : []);
  if (type.kind === 'struct') return type.fields.map((it) => fromJson(it.type, members.get(it.name)));
  if (type.kind !== 'map') return json as StoredValue;
  return Array.from(members, ([key, item]) => [fromKey(type.key, key), fromJson(type.value, item)]);
}

const fromKey = (type: ValueType, key: string): StoredValue =>
  /^(boolean|list|map|struct)$/.test(type.kind) ? fromJson(type, parseExactly(key)) : key;

/** Turns a value that was stored as `from` into one of `to`. */
export function converter(from: ValueType | undefined, to: ValueType): (value?: StoredValue) => StoredValue {
  const each = (convert: (parts: StoredValue[]) => StoredValue) => (value?: StoredValue) =>
    value ? convert(value as StoredValue[]) : null;
  if (from?.kind === 'list' && to.kind === 'list') {
    const convert = converter(from.element, to.element);
    return each((items) => items.map(convert));
  }
  if (from?.kind === 'map' && to.kind === 'map') {
    const convert = converter(from.value, to.value);
    return each((pairs) =>
      (pairs as StoredValue[][]).map(([key, item]) => [fromKey(to.key, key as string), convert(item)]),
    );
  }
  if (from?.kind !== 'struct' || to.kind !== 'struct') return (value = null) => value;
  const positions = new Map(from.fields.map(({ name }, at) => [name, at]));
  const members = to.fields.map(({ name, type }) => {
    const at = positions.get(name) ?? -1;
    return { at, convert: converter(from.fields[at]?.type, type) };
  });
  return each((values) => members.map(({ at, convert }) => convert(values[at])));
}

/** Finds whether a type holds every text that it is shown: whether each is spelled the same after a trip through it. */
export class RoundTrip {
  private readonly waiting = new Set<string>();
  private failed = false;

  constructor(
    private readonly type: ValueType,
    private readonly limits: Limits,
    private readonly isSame = (text: string, spelled: string) => text === spelled,
  ) {}

  add(text: string): void {
    if (!this.failed && this.waiting.add(text).size >= TEXTS_AT_ONCE) this.holds();
  }

  holds(): boolean {
    const texts = [...this.waiting];
    this.waiting.clear();
    try {
      this.failed ||= !this.spelled(texts).every((spelled, at) => this.isSame(texts[at], spelled));
    } catch {
      this.failed = true;
    }
    return !this.failed;
  }

  /** As the keys of a map, which are text whatever their type. */
  private spelled(texts: string[]): string[] {
    const type: ValueType = { kind: 'map', key: this.type, value: { kind: 'boolean' } };
    const columns = [{ name: 'map', type }];
    const { limits } = this;
    const encoder = createEncoder({
      fields: fieldsOf(columns),
      columns,
      constants: [],
      framing: { kind: 'ndjson' },
      limits,
    });
    const data = toArrow(
      type,
      texts.map((text) => [[fromKey(this.type, text), true]]),
    );
    return [...encoder.encode(batchOf([data], texts.length), 0)].flatMap(({ bytes, ends }) =>
      Array.from(
        ends,
        (end, at) => Object.keys(JSON.parse(bufferOf(bytes).toString('utf8', ends[at - 1] ?? 0, end)).map)[0],
      ),
    );
  }
}
