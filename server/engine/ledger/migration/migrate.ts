/**
 * Brings a ledger from format 1 to format 2. Each record is written only if nobody else has written it, and the
 * old ones go only at the end. So a migration can be interrupted, or run by two processes at once.
 */
import type { Json } from '../../../../common/plan';
import { Problem } from '../../../../common/problem';
import { groupBy } from '../../basics/collections';
import { isSameVersion, readFile, saveFile } from '../file_records';
import type { Ledger } from '../ledger';
import { ACTIVE_STATUSES, isAlive } from '../liveness';
import type { RunRecord } from '../records';
import { Converter, type PlacedVersion } from './convert';
import type { SealedLedger } from './sealed';

/** A process of the earlier release would go on writing records that nobody reads. */
export async function expectIdle(old: SealedLedger): Promise<void> {
  await old.expectVisible();
  for await (const page of old.pages<RunRecord>([{ terms: { status: ACTIVE_STATUSES } }])) {
    const busy = page.find(({ record }) => isAlive(record));
    if (busy)
      throw new Problem(
        'unavailable',
        `An earlier release is at work on run ${busy.record.run}. Stop it, so that its ledger can be migrated.`,
      );
  }
}

/** `isWanted` says whether the migration is still unfinished. Once it has ended, nothing old may come back. */
export async function copyRecords(
  old: SealedLedger,
  ledger: Ledger,
  inPlace: boolean,
  isWanted: () => Promise<boolean>,
): Promise<void> {
  const converter = new Converter(old);
  for await (const page of old.pages<Json>()) {
    if (!(await isWanted())) return;
    // In place, a record that has been converted is not met again. So its versions go first.
    const versions = (await Promise.all(page.map(({ record }) => converter.versionsOf(record)))).flat();
    const byLocation = await groupBy(versions, ({ location }) => location);
    await Promise.all([...byLocation].map(([location, some]) => addVersions(ledger, location, some)));
    await Promise.all(
      page
        .filter(({ record }) => record.kind !== 'source')
        .map(async ({ id, record, version }) => {
          await converter.convert(id, record);
          await ledger.tryWrite({ id, record, version: inPlace ? version : undefined });
        }),
    );
  }
}

async function addVersions(ledger: Ledger, location: string, added: PlacedVersion[]): Promise<void> {
  for (;;) {
    const file = await readFile(ledger, location);
    const { versions } = file.record;
    for (const { version } of added) {
      const known = versions.find((other) => isSameVersion(other, version));
      if (known) known.keptBy ??= version.keptBy;
      else versions.push(version);
    }
    if (await saveFile(ledger, file)) return;
  }
}
