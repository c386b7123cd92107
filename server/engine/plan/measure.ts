/** Reads profiles off Arrow batches. */
import { isUtf8 } from 'buffer';
import { type Data, DataType, makeVector, type RecordBatch } from 'apache-arrow';
import type { ValueType } from '../../../common/values';
import { addText, addValue, isNumeral, type Profile, profileAt, type Profiles } from './profile';
import { isFloatList, place, type PlacedColumn } from '../columns/schema';

/** `texts` are measured on a sample. `extremes` are cheap enough for a scan of every row. */
export type Measurement = 'texts' | 'extremes';

interface DataSpan {
  data: Data;
  from: number;
  to: number;
}

export function measure(
  batch: RecordBatch,
  columns: PlacedColumn[],
  measurement: Measurement,
  profiles: Profiles,
): void {
  function visit(span: DataSpan, type: ValueType, address: string): void {
    if (type.kind === 'struct') {
      place(type.fields, address).forEach((member, at) =>
        visit(memberOf(span, at), member.type, member.address),
      );
    } else if (type.kind === 'list') {
      if (isFloatList(type)) addListLengths(profileAt(profiles, address), span);
      visit(elementsOf(span), type.element, address);
    } else if (type.kind === 'map') {
      const profile = profileAt(profiles, address);
      profile.longestEntry = Math.max(profile.longestEntry, longestEntry(span, type));
      // A map's strings have no mapping to choose, but its bytes have a form.
      [type.key, type.value].forEach((part, at) => {
        if (measurement === 'texts' && part.kind !== 'string')
          visit(memberOf(elementsOf(span), at), part, address);
      });
    } else if (type.kind === 'json') {
      const profile = profileAt(profiles, address);
      profile.longestEntry = Math.max(profile.longestEntry, longestValue(span));
      if (measurement === 'texts') addTexts(profile, span, type);
    } else if (measurement === 'texts') {
      if (type.kind === 'string' || type.kind === 'bytes') addTexts(profileAt(profiles, address), span, type);
      else if (['integer', 'float', 'decimal'].includes(type.kind))
        addNumbers(profileAt(profiles, address), span, type);
    } else if (type.kind === 'integer') {
      addMagnitudes(profileAt(profiles, address), span);
    } else if (type.kind === 'float') {
      const profile = profileAt(profiles, address);
      for (const value of valuesOf<number>(span)) if (!Number.isSafeInteger(value)) profile.fractions++;
    } else if (type.kind === 'string') {
      const profile = profileAt(profiles, address);
      for (const value of valuesOf<string | Uint8Array>(span))
        if (isNumeral(textOf(value))) profile.numerals++;
    }
  }
  const rows = { data: batch.data, from: 0, to: batch.numRows };
  columns.forEach(({ type, address }, at) => visit(memberOf(rows, at), type, address));
}

function memberOf({ data, from, to }: DataSpan, at: number): DataSpan {
  return { data: data.children[at], from, to };
}

function elementsOf({ data, from, to }: DataSpan): DataSpan {
  const [start, end] = from < to ? [data.valueOffsets[from], data.valueOffsets[to]] : [0, 0];
  return { data: data.children[0], from: Number(start), to: Number(end) };
}

function* valuesOf<Value>({ data, from, to }: DataSpan): Iterable<Value> {
  const vector = makeVector(data);
  for (let at = from; at < to; at++) {
    const value = vector.get(at);
    if (value !== null) yield value;
  }
}

function* lengthsOf({ data, from, to }: DataSpan): Iterable<number> {
  for (let at = from; at < to; at++) yield Number(data.valueOffsets[at + 1]) - Number(data.valueOffsets[at]);
}

function addListLengths(profile: Profile, span: DataSpan): void {
  for (const length of lengthsOf(span)) {
    if (length === 0) continue;
    profile.lists++;
    profile.listLength += length;
    profile.shortestList = Math.min(profile.shortestList, length);
    profile.longestList = Math.max(profile.longestList, length);
  }
}

const textOf = (value: string | Uint8Array) =>
  typeof value === 'string' ? value : Buffer.from(value).toString();

function addTexts(profile: Profile, span: DataSpan, type: ValueType): void {
  for (const value of valuesOf<string | Uint8Array>(span)) {
    const text = textOf(value);
    addText(profile, text);
    const decoded = typeof value === 'string' || isUtf8(value);
    if (type.kind === 'bytes' && (!decoded || /[^\P{Cc}\t\n\r]/u.test(text))) profile.unprintable++;
  }
}

function addNumbers(profile: Profile, span: DataSpan, type: ValueType): void {
  for (const value of valuesOf<number | bigint>(span)) {
    const number = type.kind === 'decimal' && type.scale !== 0 ? Number(`${value}e${-type.scale}`) : value;
    if (!addValue(profile, String(number))) return;
  }
}

function addMagnitudes(profile: Profile, span: DataSpan): void {
  for (const value of valuesOf<number | bigint>(span)) {
    const size = value < 0 ? -value : value;
    if (size > profile.magnitude) profile.magnitude = BigInt(size);
  }
}

/** Room for any number, time or UUID as text. */
const SCALAR_BYTES = 100;
/** How much longer than its stored bytes a value's text can be: base64, or WKT. */
const GROWTH = { string: 1, json: 1, bytes: 4 / 3, geometry: 4 };

/** Adds the longest key to the longest value, which is quick and never too little. */
function longestEntry(span: DataSpan, type: ValueType): number {
  switch (type.kind) {
    case 'list':
      return longestEntry(elementsOf(span), type.element);
    case 'map': {
      const entries = elementsOf(span);
      return longestEntry(memberOf(entries, 0), type.key) + longestEntry(memberOf(entries, 1), type.value);
    }
    case 'struct':
      return Math.max(
        0,
        ...type.fields.map(
          (field, at) => Buffer.byteLength(field.name) + longestEntry(memberOf(span, at), field.type),
        ),
      );
    case 'string':
    case 'json':
    case 'bytes':
    case 'geometry':
      return Math.ceil(longestValue(span) * GROWTH[type.kind]);
    default:
      return SCALAR_BYTES;
  }
}

function longestValue(span: DataSpan): number {
  const { type, dictionary, stride } = span.data;
  if (dictionary) {
    return Math.max(0, ...dictionary.data.map((data) => longestValue({ data, from: 0, to: data.length })));
  }
  if (DataType.isFixedSizeBinary(type)) return stride;
  let longest = 0;
  for (const length of lengthsOf(span)) longest = Math.max(longest, length);
  return longest;
}
