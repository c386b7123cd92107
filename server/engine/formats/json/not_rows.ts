/** Refuses valid JSON whose objects are not its rows: _bulk requests and pandas tables. */
import { refusal } from '../damage';
import { AmbiguousInput } from '../ambiguous_input';
import { textOf } from './keys';
import type { Tape } from './tape';
import { ARRAY, OBJECT } from './tokens';

const BULK_ACTIONS = ['index', 'create', 'update', 'delete'];
const BULK_PARAMETERS = ['_index', '_id', '_type', 'routing', 'pipeline'];

interface JsonMember {
  name: string;
  kind: number;
  token: number;
}

/** The tape may end anywhere. */
export function membersAt(tape: Tape, object: number): JsonMember[] {
  const members: JsonMember[] = [];
  const after = (token: number) => tape.after(token) || tape.length;
  for (let key = object + 1; key + 1 < after(object); key = after(key + 1))
    members.push({ name: textOf(tape, key), kind: tape.kinds[key + 1], token: key + 1 });
  return members;
}

/** For the first row of a file. */
export function refuseBulkRequest(tape: Tape): void {
  const members = membersAt(tape, 0);
  if (members.length !== 1) return;
  const [{ name, kind, token }] = members;
  if (kind !== OBJECT || !BULK_ACTIONS.includes(name)) return;
  if (!membersAt(tape, token).every((member) => BULK_PARAMETERS.includes(member.name))) return;
  throw refusal(
    `The file is the body of a _bulk request: its first line is the action "${name}" and not a row. Take out the action lines, or send it to _bulk as it is.`,
  );
}

const isNumbered = (members: JsonMember[]) =>
  members.length > 1 && members.every(({ name }) => /^\d+$/.test(name));

/** For a file that is one object. These are pandas' orients `columns`, which is its default, `index` and `split`. */
export function refuseDataFrame(tape: Tape): void {
  const members = membersAt(tape, 0);
  const hasList = (wanted: string) => members.some(({ name, kind }) => name === wanted && kind === ARRAY);
  const isKeyed =
    members.length > 0 &&
    members.every(({ kind }) => kind === OBJECT) &&
    (isNumbered(members) || isNumbered(membersAt(tape, members[0].token)));
  if (!isKeyed && !(hasList('columns') && hasList('data'))) return;
  throw new AmbiguousInput(
    'The file is a whole table in one object, as pandas writes it unless it is given orient="records". Write it again with an object for each row.',
    [{ label: 'Load it as one row', option: 'format', value: 'ndjson' }],
  );
}
