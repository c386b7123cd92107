/** Finds where a file's rows are: one after the other, in an array, or in an array inside one object. */
import { CLOSE_ARRAY, OPEN_ARRAY, OPEN_OBJECT } from '../../basics/ascii';
import type { Opening } from '../format';
import type { Text } from '../text/text';
import { AmbiguousInput } from '../ambiguous_input';
import { featureCollection } from './geojson';
import { membersAt, refuseDataFrame } from './not_rows';
import { afterSpace, BROKEN, INCOMPLETE, Tape } from './tape';
import { ARRAY, OBJECT } from './tokens';

const FIRST_LOOK_BYTES = 64 * 1024;
/** An object that goes on past here is taken to be the whole file. */
const LOOK_BYTES = 16 * 1024 * 1024;

export interface RowArray {
  /** Just behind its bracket. */
  start: number;
  /** The keys that lead to it. */
  path: string[];
  /** Set on the features of a GeoJSON collection. `crs` is a system other than longitude and latitude. */
  geoJson?: { crs?: string };
}

interface RowsCandidate extends RowArray {
  /** Its share of the tokens that were seen. */
  share: number;
  /** It starts with an object. */
  hasObjects: boolean;
  /** Nothing else was seen in the objects around it. */
  isAll: boolean;
}

const nameOf = ({ path }: RowArray) => path.join('.');

export function rowsOrOneRow(array: RowArray): AmbiguousInput {
  return new AmbiguousInput(
    `The file is one object, with a list of objects at "${nameOf(array)}" and other members beside it.`,
    [
      { label: 'Load that list as rows, and leave out the rest', option: 'records', value: nameOf(array) },
      { label: 'Load the object as one row', option: 'format', value: 'ndjson' },
    ],
  );
}

/** Unset where the rows follow each other with nothing around them. */
export async function findRowArray(
  text: Text,
  { name, options, limits }: Opening,
): Promise<RowArray | undefined> {
  const { format, records } = options;
  const tape = new Tape(limits);
  const most = records === undefined ? Math.min(LOOK_BYTES, limits.rowBytes) : limits.rowBytes;
  for (let window = FIRST_LOOK_BYTES; ; window *= 4) {
    const head = await text.peek(window);
    const isFinal = head.length < window || window >= most;
    const start = afterSpace(head, 0);
    if (start === head.length && !isFinal) continue;
    if (head[start] === OPEN_ARRAY) {
      const first = head[afterSpace(head, start + 1)];
      const holdsRows = format === 'json' || first === OPEN_OBJECT || first === CLOSE_ARRAY;
      return holdsRows ? { start: start + 1, path: [] } : undefined;
    }
    const mayHoldRows = format === 'json' || records !== undefined || /\.geojson(\.\w+)?$/i.test(name);
    if (head[start] !== OPEN_OBJECT || !mayHoldRows) return undefined;

    tape.use(head);
    const end = tape.parse(start);
    const arrays = [...arraysIn(tape, 0, [])];
    if (records !== undefined) {
      const named = arrays.find((array) => nameOf(array) === records);
      if (named) return named;
      if (end === INCOMPLETE && !isFinal) continue;
      throw new AmbiguousInput(`The file has no list at "${records}".`, [
        { label: 'Name the list that holds the rows', option: 'records' },
      ]);
    }
    if (end === BROKEN || (end >= 0 && afterSpace(head, end) < head.length)) return undefined;
    if (!isFinal && (end >= 0 || end === INCOMPLETE)) continue;
    const features = arrays.find((array) => nameOf(array) === 'features');
    const geoJson = features && featureCollection(tape);
    if (features && geoJson) return { ...features, geoJson };
    if (format !== 'json') return undefined;
    const main = arrays.find(({ share, hasObjects, isAll }) => hasObjects && (isAll || share > 0.5));
    if (main && !main.isAll) throw rowsOrOneRow(main);
    if (!main) refuseDataFrame(tape);
    return main;
  }
}

/** The arrays that only objects lead to. The tape may end anywhere. */
function* arraysIn(tape: Tape, object: number, path: string[]): Generator<RowsCandidate> {
  for (const { name, kind, token: value } of membersAt(tape, object)) {
    if (kind < ARRAY) continue;
    const way = [...path, name];
    if (kind === OBJECT) yield* arraysIn(tape, value, way);
    else {
      const tokens = (tape.after(value) || tape.length) - value;
      yield {
        start: tape.starts[value] + 1,
        path: way,
        share: tokens / tape.length,
        hasObjects: tokens > 1 && tape.kinds[value + 1] === OBJECT,
        isAll: tokens + 2 * way.length === tape.length,
      };
    }
  }
}
