import { UNCOMPARED_TEXT, type UncomparedReason, type VerifyReport } from './report';
import { formatCount, plural } from './wording';

/** What a verify found beside missing rows, and what it could not check. */
export function verifyRemarks(report: VerifyReport): string[] {
  const { expected, missing, altered, uncompared = 0, uncomparedBy = {}, overwritten = 0, deleted } = report;
  const compared = formatCount(expected - missing - uncompared - overwritten);
  return [
    altered !== undefined &&
      `${plural(altered, 'document differs', 'documents differ')} from what was written, of ${compared} compared.`,
    ...Object.entries(uncomparedBy).map(
      ([reason, rows]) =>
        `The values of ${plural(rows, 'row')} were not compared: ${UNCOMPARED_TEXT[reason as UncomparedReason]}.`,
    ),
    overwritten > 0 && `${plural(overwritten, 'row has', 'rows have')} been overwritten by a later load.`,
    deleted && `${plural(deleted, 'more row has', 'more rows have')} been deleted by a change file.`,
  ].filter((line) => typeof line === 'string');
}
