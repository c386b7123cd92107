/** Turns encoded rows into batches. The schema is made into functions once, so a value costs one call. */
import { isUtf8 } from 'buffer';
import type { Limits } from '../../../../common/limits';
import { bufferOf } from '../../basics/bytes';
import { parseUuid } from '../../basics/exact';
import { isJsonLine } from '../../basics/json';
import { BadRow } from '../../columns/bad_row';
import { joinPath } from '../../columns/schema';
import { builderFor, BytesBuilder, ListBuilder, StructBuilder } from '../../columns/builders';
import type { BooleanBuilder, Builder, FixedBuilder } from '../../columns/builders';
import { Rows } from '../../columns/builders/rows';
import { check } from '../damage';
import { sequence } from './sequence';
import type { AvroCursor } from './cursor';
import type { AvroField, AvroType } from './schema';
import { skipperOf, type Step } from './skip';

interface AvroReader {
  builder: Builder;
  read: Step;
}

export class RowDecoder {
  readonly rows: Rows;
  readonly skipRow: Step;
  private readonly readRow: Step;

  /** `omitted` are the paths of members that the user leaves out, whose bad values cost no row. */
  constructor(
    fields: AvroField[],
    chosen: number[],
    limits: Limits,
    private readonly omitted: Set<string>,
  ) {
    const skippers = fields.map(({ avroType }) => skipperOf(avroType));
    const readers = new Map(chosen.map((at) => [at, this.readerOf(fields[at].avroType, fields[at].name)]));
    this.rows = new Rows(new StructBuilder([...readers.values()].map(({ builder }) => builder)), limits);
    this.skipRow = sequence(skippers);
    this.readRow = sequence(skippers.map((skip, at) => readers.get(at)?.read ?? skip));
  }

  addRow(input: AvroCursor): void {
    const start = input.at;
    try {
      this.readRow(input);
      this.rows.close(input.at - start);
    } catch (thrown) {
      if (!(thrown instanceof BadRow)) throw thrown;
      input.at = start;
      this.skipRow(input);
      this.rows.refuse(thrown);
    }
  }

  private readerOf(avroType: AvroType, path: string): AvroReader {
    switch (avroType.avro) {
      case 'record':
        return structOf(
          avroType.fields.map((field) => this.readerOf(field.avroType, joinPath(path, field.name))),
        );
      case 'array':
        return this.listOf(this.readerOf(avroType.items, path));
      case 'map': {
        const keys = builderFor({ kind: 'string' }) as BytesBuilder;
        return this.listOf(
          structOf([{ builder: keys, read: spanInto(keys) }, this.readerOf(avroType.items, path)]),
        );
      }
      case 'union':
        return avroType.tagged ? this.taggedUnion(avroType.branches, path) : this.plainUnion(avroType, path);
      case 'enum': {
        const builder = builderFor(avroType.type) as BytesBuilder;
        const symbols = avroType.symbols.map((symbol) => Buffer.from(symbol));
        const read: Step = (input) => {
          const symbol = input.choice(symbols);
          this.rows.weigh(symbol.length);
          builder.addBytes(symbol);
        };
        return { builder, read };
      }
      default: {
        const builder = avroType.type.kind === 'decimal' ? new BytesBuilder() : builderFor(avroType.type);
        const read = leafInto(builder, avroType, path);
        return { builder, read: this.omitted.has(path) ? nullIfBad(read, builder) : read };
      }
    }
  }

  private listOf({ builder: items, read: readItem }: AvroReader): AvroReader {
    const builder = new ListBuilder(items);
    const read: Step = (input) => {
      for (let left = input.items(); left > 0; left = input.items()) {
        this.rows.weigh(left * items.slotBytes);
        for (; left > 0; left--) readItem(input);
      }
      builder.close();
    };
    return { builder, read };
  }

  /** One type and maybe null, or numbers of which the widest holds them all. */
  private plainUnion({ branches, type }: AvroType & { avro: 'union' }, path: string): AvroReader {
    const nonNull = branches.filter(({ avro }) => avro !== 'null');
    const only = nonNull.length === 1 ? this.readerOf(nonNull[0], path) : undefined;
    const builder = only?.builder ?? builderFor(type);
    const steps = branches.map((branch) =>
      branch.avro === 'null' ? undefined : (only?.read ?? leafInto(builder, branch, path)),
    );
    const read: Step = (input) => {
      const step = input.choice(steps);
      if (step) step(input);
      else builder.addNull();
    };
    return { builder, read };
  }

  private taggedUnion(branches: AvroType[], path: string): AvroReader {
    const readers = branches.map((branch) =>
      branch.avro === 'null' ? undefined : this.readerOf(branch, path),
    );
    const builder = new StructBuilder(readers.flatMap((reader) => reader?.builder ?? []));
    const read: Step = (input) => {
      const reader = input.choice(readers);
      if (!reader) return builder.addNull();
      reader.read(input);
      builder.close();
    };
    return { builder, read };
  }
}

function structOf(members: AvroReader[]): AvroReader {
  const builder = new StructBuilder(members.map((member) => member.builder));
  return { builder, read: sequence([...members.map((member) => member.read), () => builder.close()]) };
}

function nullIfBad(read: Step, builder: Builder): Step {
  return (input) => {
    try {
      read(input);
    } catch (thrown) {
      if (!(thrown instanceof BadRow)) throw thrown;
      builder.addNull();
    }
  };
}

function spanInto(builder: BytesBuilder): Step {
  return (input) => builder.addBytes(input.bytes, input.span(), input.at);
}

/** It goes into documents as it is, so it is checked here. */
function jsonInto(builder: BytesBuilder, path: string): Step {
  return (input) => {
    const value = bufferOf(input.bytes).subarray(input.span(), input.at);
    if (!isUtf8(value) || !isJsonLine(value.toString()))
      throw new BadRow(`"${path}" has a value that is not JSON on one line`);
    builder.addBytes(value);
  };
}

function leafInto(builder: Builder, avroType: AvroType, path: string): Step {
  const [fixed, bytes] = [builder as FixedBuilder, builder as BytesBuilder];
  const asStored = (size: number): Step =>
    builder instanceof BytesBuilder
      ? (input) => bytes.addBytes(input.bytes, input.skip(size), input.at)
      : (input) => fixed.addBytes(input.bytes, input.skip(size));
  switch (avroType.avro) {
    case 'null':
      return () => builder.addNull();
    case 'boolean':
      return (input) => {
        const byte = input.byte();
        check(byte <= 1, 'a boolean is neither true nor false');
        (builder as BooleanBuilder).add(byte === 1);
      };
    case 'int':
      return (input) => fixed.addInteger(input.int());
    case 'long':
      return (input) => input.longInto(fixed);
    case 'float':
      if (fixed.slotBytes === 4) return asStored(4);
      return (input) => fixed.addFloat(bufferOf(input.bytes).readFloatLE(input.skip(4)));
    case 'double':
      return asStored(8);
    case 'fixed':
      return asStored(avroType.size);
    default:
      if (avroType.type.kind === 'json') return jsonInto(bytes, path);
      if (avroType.type.kind !== 'uuid') return spanInto(bytes);
      return (input) => {
        const uuid = parseUuid(bufferOf(input.bytes).toString('latin1', input.span(), input.at));
        if (!uuid) throw new BadRow(`"${path}" has a value that is not a UUID`);
        fixed.addBytes(uuid, 0);
      };
  }
}
