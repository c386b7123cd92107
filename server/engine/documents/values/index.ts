/** Chooses the writer for a value, by the type that its own file gives it. */
import type { Field } from '../../../../common/plan';
import type { Column, ValueType } from '../../../../common/values';
import { addToGroup } from '../../basics/collections';
import { geometryWriter } from '../geometry';
import type { WriterContext, Writer } from '../writer';
import { base64Writer, uuidWriter } from './bytes';
import { childSource, listWriter, structWriter, type StructMember } from './containers';
import { countingNonDates } from './date_texts';
import { decimalWriter } from './decimals';
import { withDictionaries } from './dictionary';
import { jsonWriter } from './json';
import { countingLongKeywords } from './keywords';
import { mapWriter } from './maps';
import { booleanWriter, floatWriter, integerWriter } from './numbers';
import { keepingSpelling } from './spelling';
import { textWriter } from './text';
import { dateWriter, intervalWriter, timestampWriter, timeWriter } from './times';

/** Gives the position of a field's column among these siblings, if the file has it. */
export function columnFinder(columns: Column[]): (field: Field) => number | undefined {
  const positions = new Map<string, number[]>();
  columns.forEach(({ name }, position) => {
    addToGroup(positions, name, position);
  });
  return ({ column, occurrence }) => positions.get(column)?.[occurrence];
}

export function writerFor(type: ValueType, context: WriterContext): Writer {
  switch (type.kind) {
    case 'struct':
      return structWriter(membersOf(type.fields, context));
    case 'list':
      return listWriter(writerFor(type.element, context), context);
    case 'map': {
      const ofKeys = { ...context, field: { ...context.field, fields: undefined } };
      return mapWriter(writerFor(type.key, ofKeys), writerFor(type.value, context), context);
    }
    case 'json':
      return withDictionaries(jsonWriter(context));
    case 'geometry':
      return withDictionaries(geometryWriter(type.lonLat, context));
    case 'string':
      return withDictionaries(
        type.dates ? textWriter(context) : countingNonDates(textWriter(context), context),
      );
    default:
      return withDictionaries(
        type.kind === 'bytes' && context.field.bytes === 'text'
          ? textWriter(context)
          : countingLongKeywords(asciiWriter(type, context), context),
      );
  }
}

function membersOf(columns: Column[], parent: WriterContext): StructMember[] {
  const member = (name: string, position: number, context: WriterContext) => {
    return { name, context, source: childSource(position, writerFor(columns[position].type, context)) };
  };
  const { fields } = parent.field;
  // The plan has no fields for a struct that is a map's key.
  if (!fields) return columns.map(({ name }, position) => member(name, position, parent));
  const positionOf = columnFinder(columns);
  return fields.flatMap((field) => {
    const position = positionOf(field);
    return field.include && position !== undefined ? member(field.name, position, { ...parent, field }) : [];
  });
}

function asciiWriter(type: ValueType, context: WriterContext): Writer {
  switch (type.kind) {
    case 'null':
      return () => () => {};
    case 'boolean':
      return booleanWriter;
    case 'integer':
      return integerWriter(type.signed);
    case 'duration':
      return integerWriter(true);
    case 'float':
      return keepingSpelling(floatWriter(type.bits, context));
    case 'decimal':
      return keepingSpelling(decimalWriter(type.scale, context));
    case 'date':
      return dateWriter(context);
    case 'time':
      return timeWriter(type.unit);
    case 'timestamp':
      return timestampWriter(type.unit, type.utc, context);
    case 'interval':
      return intervalWriter;
    case 'uuid':
      return uuidWriter;
    default:
      return base64Writer(context);
  }
}
