/** How long a file that cannot show that it is whole must stay unchanged before it is read, and before it is removed. */
import { FOLDER_DEFAULTS } from '../../../common/flow_defaults';
import type { FolderSource } from '../../../common/flows';
import { millisecondsOf } from '../../../common/units';
import { DAY_MS } from '../basics/calendar';
import { filesAppearWhole } from '../stores/address';
import type { FileFacts, KnownFile, StoreAddress } from '../stores/store';
import type { CallStore } from '../worker/store_calls';

/** Many finished files have no last line break, so they wait less than `quietTime`. */
const MID_LINE_MS = 60_000;
/** The longest that a single pass waits for a file beyond `settleTime`. */
export const SINGLE_PASS_MS = 10_000;

/** In an object store a file appears whole or not at all. */
const quietMsOf = ({ quietTime }: FolderSource, store: StoreAddress) =>
  filesAppearWhole(store) ? 0 : millisecondsOf(quietTime ?? FOLDER_DEFAULTS.quietTime);

/** By its date, or by how long the flow has seen it unchanged, since a date can lie in the future. */
export const unchangedFor = ({ modifiedAt }: FileFacts, seenForMs: number) =>
  Math.max(Date.now() - modifiedAt, seenForMs);

/** Not zero for an empty file, and for text that ends in the middle of a line. */
export async function quietBeforeReading(
  file: KnownFile & FileFacts,
  source: FolderSource,
  singlePass: boolean,
  callStore: CallStore,
): Promise<number> {
  const quietMs = quietMsOf(source, file.store);
  if (file.bytes === 0) return quietMs;
  const midLineMs = Math.min(quietMs, singlePass ? SINGLE_PASS_MS : MID_LINE_MS);
  if (unchangedFor(file, 0) >= midLineMs) return 0;
  return (await callStore('endsMidLine', file)) ? midLineMs : 0;
}

/** A slow query can leave its output empty for hours. */
export function quietBeforeRemoval({ bytes }: FileFacts, source: FolderSource, store: StoreAddress): number {
  const quietMs = quietMsOf(source, store);
  return bytes === 0 && quietMs > 0 ? Math.max(quietMs, DAY_MS) : quietMs;
}
