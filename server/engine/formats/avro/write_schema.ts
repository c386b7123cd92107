/** Columns to an Avro schema. Any value may be null, so each type is a union with null. */
import type { Column, ValueType } from '../../../../common/values';
import { childrenOf } from '../../columns/dense/column';
import { UNIT_NAMES } from './logical_types';
import { ORIGINAL_NAME } from './schema';

/** The type whose Avro form holds this one's values, where Avro has no form for it. */
export function storedType(type: ValueType): ValueType {
  if (type.kind === 'integer' && !type.signed && type.bits === 64)
    return { kind: 'decimal', precision: 20, scale: 0 };
  if (type.kind === 'integer' && !type.signed && type.bits === 32)
    return { kind: 'integer', bits: 64, signed: true };
  if ((type.kind === 'time' || type.kind === 'timestamp') && type.unit === 's')
    return { ...type, unit: 'ms' };
  return type;
}

/** Distinct ASCII words. A name that is one already keeps it. */
function legalNames(columns: Column[]): string[] {
  const given = new Set(columns.map(({ name }) => name));
  const taken = new Set<string>();
  const lastNumbers = new Map<string, number>();
  return columns.map(({ name }) => {
    const word = name.replace(/\W/gu, '_').replace(/^(?![A-Za-z_])/, '_');
    let [legal, number] = [word, lastNumbers.get(word) ?? 1];
    while (taken.has(legal) || (legal !== name && given.has(legal))) legal = `${word}_${++number}`;
    lastNumbers.set(word, number);
    taken.add(legal);
    return legal;
  });
}

export function schemaText(columns: Column[]): string {
  let named = 0;
  const fixed = (size: number) => ({ type: 'fixed', name: `Fixed${++named}`, size });
  const orNull = (type: ValueType) =>
    type.kind === 'null' ? 'null' : ['null', definitionOf(storedType(type))];

  function record(members: Column[], name = `Record${++named}`): object {
    const fields = legalNames(members).map((legal, at) => ({
      name: legal,
      type: orNull(members[at].type),
      default: null,
      ...(legal !== members[at].name && { [ORIGINAL_NAME]: members[at].name }),
    }));
    return { type: 'record', name, fields };
  }

  function definitionOf(type: ValueType): string | object {
    switch (type.kind) {
      case 'null':
      case 'boolean':
      case 'string':
        return type.kind;
      case 'json':
        return { type: 'string', logicalType: 'json', holds: type.holds };
      case 'integer':
        return type.bits === 64 ? 'long' : 'int';
      case 'float':
        return type.bits === 64 ? 'double' : 'float';
      case 'decimal': {
        const { precision, scale } = type;
        return { type: 'bytes', logicalType: 'decimal', precision: Math.max(precision, scale), scale };
      }
      case 'date':
        return { type: 'int', logicalType: 'date' };
      case 'time':
        return { type: type.unit === 'ms' ? 'int' : 'long', logicalType: `time-${UNIT_NAMES[type.unit]}` };
      case 'timestamp':
        return { type: 'long', logicalType: `${type.utc ? '' : 'local-'}timestamp-${UNIT_NAMES[type.unit]}` };
      case 'duration':
        return { type: 'long', logicalType: `elapsed-${UNIT_NAMES[type.unit]}` };
      case 'interval':
        return { ...fixed(12), logicalType: 'duration' };
      case 'uuid':
        return { type: 'string', logicalType: 'uuid' };
      case 'bytes':
        return type.length === undefined ? 'bytes' : fixed(type.length);
      case 'geometry':
        return { type: 'bytes', logicalType: 'wkb', ...type, kind: undefined };
      case 'list':
        return { type: 'array', items: orNull(type.element) };
      case 'map':
        if (type.key.kind === 'string') return { type: 'map', values: orNull(type.value) };
        return { type: 'array', logicalType: 'map', items: record(childrenOf(type)) };
      case 'struct':
        return record(type.fields);
    }
  }

  return JSON.stringify(record(columns, 'Row'));
}
