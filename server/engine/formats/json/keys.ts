import { equals } from '../../basics/ascii';
import { getOrCreate } from '../../basics/collections';
import type { Tape } from './tape';

export function textOf({ bytes, starts, ends }: Tape, token: number): string {
  return JSON.parse(bytes.toString('utf8', starts[token] - 1, ends[token] + 1));
}

/** What belongs to a key: one slot for each time that it can stand in one object. */
export class JsonKey<Slot> {
  readonly slots: Slot[] = [];
  /** How often it has stood in the present object before. */
  repeats = 0;
  object = -1;
  /** As it was last written, and the key that came after it then. */
  spelling: Uint8Array;
  next?: JsonKey<Slot> = undefined;

  constructor(readonly name: string) {
    this.spelling = Buffer.from(JSON.stringify(name).slice(1, -1));
  }
}

/** Finds the keys of one field's objects. They mostly come in the same order. Only a new one is made a string. */
export class Keys<Slot> {
  private readonly byName = new Map<string, JsonKey<Slot>>();
  private readonly byHash = new Map<number, JsonKey<Slot>>();
  private readonly head = new JsonKey<Slot>('');
  private previous = this.head;
  private object = 0;

  named(name: string): JsonKey<Slot> {
    return getOrCreate(this.byName, name, () => new JsonKey<Slot>(name));
  }

  beginObject(): void {
    this.previous = this.head;
    this.object++;
  }

  find(tape: Tape, token: number): JsonKey<Slot> {
    const { bytes } = tape;
    const start = tape.starts[token];
    const end = tape.ends[token];
    let key = this.previous.next;
    if (!key || !equals(bytes, start, end, key.spelling)) key = this.previous.next = this.lookUp(tape, token);
    key.repeats = key.object === this.object ? key.repeats + 1 : 0;
    key.object = this.object;
    return (this.previous = key);
  }

  private lookUp(tape: Tape, token: number): JsonKey<Slot> {
    const { bytes } = tape;
    const start = tape.starts[token];
    const end = tape.ends[token];
    let hash = 0;
    for (let at = start; at < end; at++) hash = (Math.imul(hash, 131) + bytes[at]) & 0x3fffffff;
    const known = this.byHash.get(hash);
    if (known && equals(bytes, start, end, known.spelling)) return known;
    const key = this.named(textOf(tape, token));
    if (!equals(bytes, start, end, key.spelling)) key.spelling = Buffer.from(bytes.subarray(start, end));
    // Escapes give a key any number of spellings, and those must not pile up.
    if (this.byHash.size <= 2 * this.byName.size) this.byHash.set(hash, key);
    return key;
  }
}
