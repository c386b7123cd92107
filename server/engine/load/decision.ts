/** The one decision: what a load does with a file. The preview, uploads, posts, flows and the command line all ask it. */
import type { Action } from '../../../common/plan';
import type { Diagnostic, Remedy } from '../../../common/problem';
import { APPEND_LABELS, formatCount, plural } from '../../../common/wording';
import { sum } from '../basics/collections';
import type { Choice } from '../ledger/records';

/** Why rows in the index are no longer the file's. */
export type Cause = 'changed' | 'lost_parts' | 'other_ids' | 'reprocessed';

/** How a file, a data set or a folder of parts stands to an index. */
export interface Facts {
  /** Its rows now, and how many of those the index holds. That is counted only where it matters. */
  rows: number;
  present?: number;
  /** It is text that has grown at its end. */
  grown: boolean;
  /** Its earlier contents that have rows in the index. `kept`: the user has appended beside it. */
  outdated: Array<{ rows: number; kept: boolean; cause: Cause }>;
  /** The rows that it had in the index before it changed. */
  rowsBefore: number;
  /** The rows of its data set's other parts, where a run gets only some. They stay. */
  otherRows?: number;
  /** Columns that its rows in the index were loaded without, and that this load includes. */
  leftOut: string[];
  /** A sync has put it into the index, under other ids than this load would give. */
  synced?: boolean;
  /** Several uploads have this name and differ. */
  sameName: boolean;
  /** Where ids come from a column: what is done with an id that the index has. */
  operation?: 'create' | 'index';
}

export type Decision =
  { action: Exclude<Action, 'hold'>; appends?: boolean } | { action: 'hold'; diagnostic: Diagnostic };

const CAUSES: Record<Cause, string> = {
  reprocessed: 'It was loaded before, when processors or read options made other rows of it.',
  other_ids: 'It was loaded before with other ids.',
  changed: 'It has changed since it was loaded.',
  lost_parts: 'Parts that were loaded have gone from its data set, as when that is rewritten.',
};

const REPLACE: Remedy = { label: 'Replace the old rows', option: 'onChange', value: 'replace' };

const hold = (code: string, message: string, ...remedies: Remedy[]): Decision => ({
  action: 'hold',
  diagnostic: { code, message, remedies },
});

/** Holds a replace that would leave under half of the rows. */
export function holdShrink(before: number, after: number, { allowShrink }: Choice): Decision | undefined {
  if (allowShrink || after * 2 >= before) return undefined;
  const message = `Replacing would leave ${formatCount(after)} of its ${plural(before, 'row')}, which is under half.`;
  return hold('shrinks', message, { label: 'Replace them anyway', option: 'allowShrink', value: true });
}

export function decide(facts: Facts, choice: Choice): Decision {
  const { rows, present, grown, outdated, leftOut, operation } = facts;
  const { onChange = 'hold' } = choice;
  const append = (label: string): Remedy => ({ label, option: 'onChange', value: 'append' });

  if (leftOut.length > 0 && (present ?? 0) < rows && onChange !== 'append') {
    const columns = leftOut.map((key) => `"${key}"`).join(', ');
    return hold(
      'left_out',
      `Its rows in the index were loaded without ${columns}, which this load would add to the others.`,
      ...leftOut.map((field): Remedy => ({
        label: `Leave "${field}" out`,
        option: 'include',
        field,
        value: false,
      })),
      append('Load the other rows with every column'),
    );
  }
  if (facts.synced && onChange !== 'append')
    return hold(
      'synced',
      'A sync has put its rows into the index, and this load would give them other ids.',
      append('Add them again'),
    );
  if (facts.sameName && onChange === 'hold')
    return hold('same_name', 'Another file of this load has the same name.', append('Load both'));
  if (onChange === 'replace' && outdated.length > 0)
    return holdShrink(facts.rowsBefore, rows + (facts.otherRows ?? 0), choice) ?? { action: 'replace' };

  const unsettled = outdated.filter(({ kept }) => !kept);
  const cause = (Object.keys(CAUSES) as Cause[]).find((each) => unsettled.some((old) => old.cause === each));
  // The content is the same, so appending would put each row in twice.
  if (cause === 'reprocessed') return hold(cause, CAUSES[cause], REPLACE);
  if (cause && onChange === 'hold') {
    const old = `The index holds ${plural(
      sum(outdated, (each) => each.rows),
      'old row',
    )} of it.`;
    const ids = cause === 'other_ids' ? 'derived' : (operation ?? 'derived');
    return hold(cause, `${CAUSES[cause]} ${old}`, REPLACE, append(APPEND_LABELS[ids]));
  }
  const action = grown ? 'load_end' : present === rows && rows > 0 ? 'skip' : 'load';
  return cause ? { action, appends: true } : { action };
}
