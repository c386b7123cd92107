/** Makes one file, or one for each partition, out of files and data sets. `convert` and flows both do it here. */
import { formatByName, isTypedFormat, STRIPE_BYTES } from '../../../common/formats';
import type { Converted, Output } from '../../../common/outputs';
import { sum } from '../basics/collections';
import type { WriteOutput } from '../outputs/chunk';
import type { Entry } from '../sources/entry';
import { blame } from '../planner/inspector';
import { Tally } from '../runs/tally';
import { convertFiles } from '../worker/convert_files';
import { convertInOnePass, guessFor, prepareGuessed } from './one_pass';
import { prepare, type Conversion, type ReadyInput } from './prepare';
import { jobOf, reportOf, take } from './steps';

/** From this much input on, a second thread is likely to be used. */
const LARGE_BYTES = { ndjson: 2 * 1024 * 1024, parquet: STRIPE_BYTES };

function isLikelyShared(entries: Entry[], { format }: Output): boolean {
  const parts = entries.flatMap((entry) => entry.parts);
  // Parquet is mostly copied, and Arrow is little work for its size.
  const isLight = format === 'parquet' && parts.length === 1 && isTypedFormat(formatByName(parts[0].path));
  return (
    (format === 'ndjson' || format === 'parquet') &&
    !isLight &&
    sum(parts, ({ bytes }) => bytes) > LARGE_BYTES[format]
  );
}

/** Returns a report for each entry. If any has a `reason`, the output given to `write` is incomplete. */
export async function convert(
  entries: Entry[],
  conversion: Conversion,
  write: WriteOutput,
): Promise<Converted[]> {
  // A second thread starts while the first one plans.
  if (isLikelyShared(entries, conversion.output))
    void conversion.thread.pool?.useSpare(async () => undefined);
  const guess = write.restart && guessFor(entries, conversion);
  let prepared = guess && (await prepareGuessed(entries, guess, conversion));
  if (guess && prepared?.members[0].planned.estimated) {
    const converted = await convertInOnePass(entries, prepared, guess, conversion, write);
    if (converted) return converted;
    await write.restart?.();
    prepared = undefined;
  }
  return convertPrepared(prepared ?? (await prepare(entries, conversion)), conversion, write);
}

async function convertPrepared(prepared: ReadyInput, conversion: Conversion, write: WriteOutput) {
  const tallied = prepared.members.map(({ planned }) => ({ owner: planned, tally: new Tally() }));
  const files = tallied.flatMap((member) => member.owner.entry.parts.map((part) => ({ ...member, part })));
  if (!tallied.some(({ owner }) => owner.problem)) {
    for await (const step of convertFiles(conversion.thread, jobOf(prepared, conversion))) {
      await take(step, (input) => files[input].tally, conversion, write);
      if (step.problem) blame(files[step.input], step.problem.message);
    }
  }
  return tallied.map(({ owner, tally }) => reportOf(owner, tally));
}
