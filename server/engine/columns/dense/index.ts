/** Converts Arrow batches to dense columns, for writers. */
import type { Data } from 'apache-arrow';
import { typeName, type Column } from '../../../../common/values';
import { FRACTION_DIGITS } from '../../basics/calendar';
import { parseNumeral } from '../../basics/exact';
import { unshadowed, type Constant } from '../schema';
import { toArrow } from '../builders/to_arrow';
import type { Batch } from '../batch';
import { fromArrow } from './from_arrow';
import { allNull, inexact, type DenseBatch } from './column';
import { matchByName, widen } from './widen';

/** `rows` are offsets in the batch. By default they are all that are neither filtered nor refused. */
export type ToDense = (batch: Batch, rows?: Int32Array) => DenseBatch;

/**
 * For batches that hold `columns`. The result holds `target`, matched by name: what the file lacks is null, what
 * `target` lacks is left out, and types are widened as `mergeSchemas` widens them.
 */
export function denseConverter(columns: Column[], constants: Constant[] = [], target?: Column[]): ToDense {
  const sources = [...columns, ...unshadowed(constants, columns)];
  const wanted = target ?? sources;
  const positions = matchByName(sources, wanted);
  const constantValues = sources.slice(columns.length).map(valueOf);
  return (batch, indices = keptRows(batch)) => {
    const rows = indices?.length ?? batch.numRows;
    const converted = wanted.map(({ name, type }, n) => {
      const at = positions[n];
      if (at < 0) return allNull(type, rows);
      const own = sources[at].type;
      const dense =
        at < columns.length
          ? fromArrow(batch.data.children[at], own, name, rows, indices)
          : fromArrow(constantValues[at - columns.length], own, name, rows, new Int32Array(rows));
      return widen(dense, own, type, name);
    });
    return { rows, columns: converted };
  };
}

/** The offsets of the rows that are neither filtered nor refused. Unset where that is all of them. */
function keptRows({ numRows, filtered, refused = [] }: Batch): Int32Array | undefined {
  if (refused.length === 0 && !filtered?.includes(1)) return undefined;
  const leftOut = filtered ? Uint8Array.from(filtered) : new Uint8Array(numRows);
  for (const { offset } of refused) leftOut[offset] = 1;
  return new Int32Array(numRows).map((_, at) => at).filter((at) => !leftOut[at]);
}

function valueOf({ name, type, json }: Constant): Data {
  if (json === undefined) return toArrow(type, [null]);
  if (type.kind === 'boolean') return toArrow(type, [json === 'true']);
  // A number is passed on as text, to keep all its digits.
  const text: string = json.startsWith('"') ? JSON.parse(json) : json;
  const tooFine =
    type.kind === 'timestamp'
      ? (/\.(\d*[1-9])/.exec(text)?.[1].length ?? 0) > FRACTION_DIGITS[type.unit]
      : type.kind === 'decimal' && -(parseNumeral(text)?.exponent ?? 0) > type.scale;
  if (tooFine) throw inexact(name, typeName(type));
  return toArrow(type, [text]);
}
