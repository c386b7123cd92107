/** Passes over values that are not wanted. */
import { sequence } from './sequence';
import type { AvroCursor } from './cursor';
import type { AvroType } from './schema';

export type Step = (input: AvroCursor) => void;

const WIDTHS = { null: 0, boolean: 1, float: 4, double: 8 };

/** Set where all values have one size. Only such a value can take no bytes at all. */
function widthOf(avroType: AvroType): number | undefined {
  if (avroType.avro === 'fixed') return avroType.size;
  if (avroType.avro !== 'record') return WIDTHS[avroType.avro as keyof typeof WIDTHS];
  let total = 0;
  for (const field of avroType.fields) {
    const width = widthOf(field.avroType);
    if (width === undefined) return undefined;
    total += width;
  }
  return total;
}

export function skipperOf(avroType: AvroType): Step {
  const width = widthOf(avroType);
  if (width !== undefined) return (input) => input.skip(width);
  switch (avroType.avro) {
    case 'string':
    case 'bytes':
      return (input) => input.span();
    case 'record':
      return sequence(avroType.fields.map((field) => skipperOf(field.avroType)));
    case 'union': {
      const branches = avroType.branches.map(skipperOf);
      return (input) => input.choice(branches)(input);
    }
    case 'array':
    case 'map': {
      const keyed = avroType.avro === 'map';
      const itemWidth = keyed ? undefined : widthOf(avroType.items);
      const skipItem = skipperOf(avroType.items);
      return (input) => {
        for (let left = input.items(); left > 0; left = input.items()) {
          if (itemWidth !== undefined) input.skip(left * itemWidth);
          else {
            for (; left > 0; left--) {
              if (keyed) input.span();
              skipItem(input);
            }
          }
        }
      };
    }
    default:
      return (input) => input.count();
  }
}
