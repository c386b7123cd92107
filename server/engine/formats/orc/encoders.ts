/** Puts each type's values into its streams, for one stripe. */
import { viewAs } from '../../basics/bytes';
import { DAY_SECONDS, FRACTION_DIGITS } from '../../basics/calendar';
import { TimeParts } from '../../basics/int64';
import { inexact, wordsPerValue, type DenseColumn } from '../../columns/dense/column';
import type { Compress } from '../writing/compressors';
import { TextDictionary } from '../writing/dictionaries';
import { ByteBuffer } from '../writing/byte_buffer';
import type { Message } from './protobuf';
import { writeWideVarints } from './rle';
import { BitStream, ByteStream, IntegerStream, Stream, STREAM } from './streams';
import type { OrcField } from './types';

export interface StreamEncoder {
  /** Those that the row index points into, in the order of its positions. */
  readonly streams: Stream[];
  add(values: DenseColumn): void;
  /** What it holds outside `streams`. */
  readonly heldBytes?: number;
  /** Puts all that it has been given into `streams`. */
  drain?(): void;
  /** Its ColumnEncoding, and any further streams. */
  close?(): { encoding: Message; streams: Stream[] };
}

const [DIRECT, DIRECT_V2, DICTIONARY_V2] = [0, 2, 3];

export function directEncoding(streams: Stream[]): Message {
  return { 1: streams.some((stream) => stream instanceof IntegerStream) ? DIRECT_V2 : DIRECT };
}

export function encoderFor(field: OrcField, compress: Compress | undefined): StreamEncoder {
  const { type } = field;
  if (type.kind === 'boolean' || (type.kind === 'integer' && type.bits === 8)) {
    const data = new (type.kind === 'boolean' ? BitStream : ByteStream)(STREAM.data, compress);
    return { streams: [data], add: ({ words }) => data.add(words) };
  }
  switch (type.kind) {
    case 'integer':
    case 'date': {
      const data = new IntegerStream(STREAM.data, compress, true);
      const wide = wordsPerValue(type) === 2;
      return {
        streams: [data],
        add: ({ words, count }) => (wide ? data.extend(count).set(words) : data.add(words)),
      };
    }
    case 'float': {
      const data = new Stream(STREAM.data, compress);
      return { streams: [data], add: ({ words }) => data.sink.append(words) };
    }
    case 'decimal': {
      const [data, scales] = [
        new Stream(STREAM.data, compress),
        new IntegerStream(STREAM.secondary, compress, true),
      ];
      const add = ({ words, count }: DenseColumn) => {
        writeWideVarints(data.sink, words, wordsPerValue(type));
        scales.add(new Int32Array(count).fill(type.scale));
      };
      return { streams: [data, scales], add };
    }
    case 'timestamp':
      return timestamps(field.label, 10 ** FRACTION_DIGITS[type.unit], compress);
    case 'string':
      return new Strings(compress);
    case 'bytes':
      return texts(STREAM.data, compress);
    case 'list':
    case 'map': {
      const lengths = new IntegerStream(STREAM.length, compress);
      return { streams: [lengths], add: (values) => lengths.add(lengthsOf(values)) };
    }
    default:
      return { streams: [], add: () => {} };
  }
}

function lengthsOf({ offsets, keys, count }: DenseColumn): Int32Array {
  const lengths = new Int32Array(count);
  for (let n = 0; n < count; n++) {
    const entry = keys ? keys[n] : n;
    lengths[n] = offsets[entry + 1] - offsets[entry];
  }
  return lengths;
}

function texts(kind: number, compress: Compress | undefined): StreamEncoder {
  const [data, lengths] = [new Stream(kind, compress), new IntegerStream(STREAM.length, compress)];
  const add = (values: DenseColumn) => {
    const { bytes, offsets, keys, count } = values;
    if (!keys) data.sink.copy(bytes, offsets[0], offsets[count]);
    else for (let n = 0; n < count; n++) data.sink.copy(bytes, offsets[keys[n]], offsets[keys[n] + 1]);
    lengths.add(lengthsOf(values));
  };
  return { streams: [data, lengths], add };
}

const TRIAL_BYTES = 1024 * 1024;

/** A stripe has one encoding for a column. Its first stride of rows tries a dictionary, and so decides. */
class Strings implements StreamEncoder {
  streams: Stream[] = [];
  private dictionary? = new TextDictionary();
  private readonly keys = new ByteBuffer();
  private chosen?: Pick<StreamEncoder, 'add'>;

  constructor(private readonly compress: Compress | undefined) {}

  get heldBytes(): number {
    return this.keys.length + (this.dictionary?.heldBytes ?? 0);
  }

  add(values: DenseColumn): void {
    if (this.chosen) return this.chosen.add(values);
    this.dictionary?.fillKeys(values, this.keys.words(values.count));
    if (this.heldBytes >= TRIAL_BYTES) this.drain();
  }

  drain(): void {
    const { dictionary } = this;
    if (this.chosen || !dictionary) return;
    const tried = viewAs(Int32Array, this.keys.take());
    if (dictionary.isWorthwhile) {
      const data = new IntegerStream(STREAM.data, this.compress);
      const add = (values: DenseColumn) => {
        dictionary.fillKeys(values, this.keys.words(values.count));
        data.add(viewAs(Int32Array, this.keys.take()));
      };
      this.choose({ streams: [data], add });
      data.add(tried);
    } else {
      this.choose(texts(STREAM.data, this.compress)).add(dictionary.values(tried));
      this.dictionary = undefined;
    }
  }

  close(): { encoding: Message; streams: Stream[] } {
    const { dictionary } = this;
    if (!dictionary) return { encoding: directEncoding(this.streams), streams: [] };
    const entries = texts(STREAM.dictionary, this.compress);
    entries.add(dictionary.values());
    return { encoding: { 1: DICTIONARY_V2, 2: dictionary.size }, streams: entries.streams };
  }

  private choose(encoder: StreamEncoder): StreamEncoder {
    this.streams = encoder.streams;
    for (const stream of this.streams) stream.mark();
    return (this.chosen = encoder);
  }
}

/** ORC counts from 2015. */
const EPOCH_SECONDS = Date.UTC(2015, 0) / 1000;
/** Statistics and the Java reader count milliseconds in 64 bits. */
const MAX_SECONDS = 9e15;
const moment = new TimeParts();

function timestamps(label: string, perSecond: number, compress: Compress | undefined): StreamEncoder {
  const [data, fractions] = [
    new IntegerStream(STREAM.data, compress, true),
    new IntegerStream(STREAM.secondary, compress),
  ];
  const add = ({ words, days, count }: DenseColumn) => {
    const [wholes, parts] = [data.extend(count), fractions.extend(count)];
    for (let n = 0; n < count; n++) {
      const { day, second, fraction } = moment.set(words[2 * n + 1], words[2 * n], perSecond);
      let seconds = (days ? days[n] + day : day) * DAY_SECONDS + second;
      let nanos = fraction * (1e9 / perSecond);
      if (Math.abs(seconds) > MAX_SECONDS) throw inexact(label, "ORC's timestamp");
      // Before 1970, readers take a second off where the fraction reaches a millisecond. They cannot do so for
      // the last second, so there the fraction counts backwards, as pyarrow writes it.
      if (seconds < 0 && nanos >= 1e6 && ++seconds === 0) nanos -= 1e9;
      putWords(wholes, n, seconds - EPOCH_SECONDS);
      putWords(parts, n, withoutZeros(nanos));
    }
  };
  return { streams: [data, fractions], add };
}

function putWords(words: Int32Array, index: number, value: number): void {
  words[2 * index] = value;
  words[2 * index + 1] = Math.floor(value / 2 ** 32);
}

/** Two or more zeros at the end are left off. The lowest three bits count them, less one. */
function withoutZeros(nanos: number): number {
  let digits = nanos | 0;
  if (digits === 0 || digits % 100 !== 0) return 8 * digits;
  let zeros = 0;
  for (; digits % 10 === 0; zeros++) digits = (digits / 10) | 0;
  return 8 * digits + zeros - 1;
}
