/** Makes a column whose values are computed from those of another. */
import type { Data } from 'apache-arrow';
import { Problem } from '../../../../common/problem';
import { elementType, type Column, type ValueType } from '../../../../common/values';
import { Validity } from '../../columns/arrow_data';
import { builderFor, structOf, type Builder, type BytesBuilder } from '../../columns/builders';
import type { Constant } from '../../columns/schema';
import { cellWriter } from '../../formats/delimited/cells';
import { mapElements } from './project';
import { unquoted } from './value_text';
import type { Projection, View } from './view';

/** Adds one value for the one at `index`. False makes it null. */
export type Compute = (data: Data, into: Builder, projection: Projection) => (index: number) => boolean;

function build(type: ValueType, length: number, fill: (into: Builder) => (index: number) => boolean): Data {
  const rows = structOf([type]);
  const [into] = rows.children;
  const add = fill(into);
  for (let index = 0; index < length; index++) {
    if (!add(index)) into.truncate(index);
    rows.close();
  }
  return rows.finishBatch().data.children[0];
}

export function withElementType(outer: ValueType, element: ValueType): ValueType {
  return outer.kind === 'list' ? { kind: 'list', element: withElementType(outer.element, element) } : element;
}

/** Computes each value that is not null, also inside lists. */
export function deriveValues(from: View, type: ValueType, compute: Compute): View {
  const map = (column: Data, projection: Projection) =>
    mapElements(from.type, column, (data) =>
      build(type, data.length, (into) => {
        const [validity, add] = [new Validity(data), compute(data, into, projection)];
        return (index) => validity.has(index) && add(index);
      }),
    );
  return {
    name: from.name,
    position: from.position,
    type: withElementType(from.type, type),
    derived: { from, map },
  };
}

export const elementsOf = ({ name, type }: Column): Column => ({ name, type: elementType(type) });

/** A member of a struct, with this one value wherever the struct is not null. */
export function deriveConstant(from: View, { name, type, json = '' }: Constant): View {
  const bytes = Buffer.from(unquoted(json));
  const adder = (into: Builder) => {
    if (type.kind === 'string') return () => ((into as BytesBuilder).addBytes(bytes), true);
    const write = cellWriter(type, into);
    return () => write(bytes, 0, bytes.length);
  };
  if (!adder(builderFor(type))())
    throw new Problem('bad_source', `the value of "${name}" has too many digits`);
  const map = ({ length }: Data) => build(type, length, adder);
  return { name: from.name, position: from.position, type, derived: { from, map } };
}
