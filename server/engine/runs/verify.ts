/** Holds an index against the ledger, id by id. It changes nothing. */
import { Problem } from '../../../common/problem';
import type { VerifyReport } from '../../../common/report';
import { slices } from '../basics/batching';
import { isIn } from '../ledger/block';
import { LoadState, ROWS_AT_ONCE } from '../ledger/load_state';
import type { Ledger } from '../ledger/ledger';
import type { LoadRecord } from '../ledger/records';
import type { IndexProbe, IndexState } from '../opensearch/probe';

const ROWS_NAMED = { perFile: 1000, inAll: 100_000 };

/** The loads into the index as it is now or, if it was deleted or rebuilt since, into the last one of its name. */
function current(books: LoadState[], now: IndexState): LoadState[] {
  const here = books.filter((book) => book.belongsTo(now));
  if (here.length > 0) return here;
  const latest = books.reduce((a, b) => (b.record.at > a.record.at ? b : a));
  const indices = latest.record.uuids.map((uuid) => ({ name: latest.record.index, uuid }));
  return books.filter((book) => book.belongsTo({ indices }));
}

export async function verify(ledger: Ledger, probe: IndexProbe): Promise<VerifyReport> {
  const { index } = probe;
  const recorded = (await ledger.all<LoadRecord>('load', 'index', index)).map(
    (held) => new LoadState(ledger, held),
  );
  if (recorded.length === 0) throw new Problem('not_found', `The ledger knows of no load into ${index}.`);
  let now = await probe.snapshot();
  const books = current(recorded, now);
  const report: VerifyReport = { index, expected: 0, missing: 0, count: now.count, files: [], fileCount: 0 };
  const presence = probe.presence(now);
  let named = 0;

  const check = async (book: LoadState) => {
    const file: VerifyReport['files'][number] = { path: book.record.path, missing: 0, rows: [] };
    let expected = 0;
    for await (const block of book.blocks()) {
      expected += block.offsets(isIn).length;
      let missing = await book.missingFrom(block, presence);
      if (missing.length > 0 && book.record.open) {
        // A run is at work: these rows may have gone in since the snapshot.
        now = await probe.snapshot();
        missing = await book.missingFrom(block, probe.presence(now));
      }
      file.missing += missing.length;
      for (const offset of missing.slice(0, ROWS_NAMED.perFile - file.rows.length)) {
        if (named++ < ROWS_NAMED.inAll)
          file.rows.push({ row: block.first + offset + 1, id: book.idAt(block, offset) });
      }
    }
    report.expected += expected;
    report.missing += file.missing;
    if (expected > 0) report.fileCount++;
    if (file.missing > 0) report.files.push(file);
  };
  for (const some of slices(books, ROWS_AT_ONCE, ({ record }) => record.rows))
    await Promise.all(some.map(check));
  report.files.sort((a, b) => a.path.localeCompare(b.path));
  return report;
}
