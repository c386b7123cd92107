/** Passes over values that are not wanted. */
import { sequence } from './sequence';
import type { AvroCursor } from './cursor';
import type { Shape } from './schema';

export type Step = (input: AvroCursor) => void;

const WIDTHS = { null: 0, boolean: 1, float: 4, double: 8 };

/** Set where all values have one size. Only such a value can take no bytes at all. */
function widthOf(shape: Shape): number | undefined {
  if (shape.avro === 'fixed') return shape.size;
  if (shape.avro !== 'record') return WIDTHS[shape.avro as keyof typeof WIDTHS];
  let total = 0;
  for (const field of shape.fields) {
    const width = widthOf(field.shape);
    if (width === undefined) return undefined;
    total += width;
  }
  return total;
}

export function skipperOf(shape: Shape): Step {
  const width = widthOf(shape);
  if (width !== undefined) return (input) => input.skip(width);
  switch (shape.avro) {
    case 'string':
    case 'bytes':
      return (input) => input.span();
    case 'record':
      return sequence(shape.fields.map((field) => skipperOf(field.shape)));
    case 'union': {
      const branches = shape.branches.map(skipperOf);
      return (input) => input.choice(branches)(input);
    }
    case 'array':
    case 'map': {
      const keyed = shape.avro === 'map';
      const itemWidth = keyed ? undefined : widthOf(shape.items);
      const skipItem = skipperOf(shape.items);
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
