/** Sizes a new index from what a scan knows of its files, so that a preview and a run come to the same number. */
import { formatByName, isTypedFormat } from '../../../common/formats';
import type { Limits } from '../../../common/limits';
import type { PlanOptions } from '../../../common/options';
import type { Shards } from '../../../common/plan';
import { sum } from '../basics/collections';
import type { Cluster } from '../opensearch/cluster';
import { readNodes } from '../opensearch/nodes';
import { flatSettings } from '../plan/mappings';
import { chooseShards } from '../plan/shards';
import type { Target } from '../plan/target';
import type { Entry } from '../sources/entry';

/** A rough ratio for compressed text, and for every format that is not text. */
const EXPANSION = 4;

function isPlainText(name: string): boolean {
  const format = formatByName(name);
  return format !== undefined && format !== 'xlsx' && !isTypedFormat(format) && !/\.(gz|zst)$/i.test(name);
}

const dataBytesOf = ({ name, parts }: Entry) =>
  sum(parts, ({ relativePath, bytes }) => bytes * (isPlainText(relativePath || name) ? 1 : EXPANSION));

/** Unset for anything but a new index. A data stream takes its settings from its template. */
export async function shardsFor(
  entries: Entry[],
  target: Target,
  { options, limits, cluster }: { options: PlanOptions; limits: Limits; cluster: Cluster },
): Promise<Shards | undefined> {
  if (target.kind !== 'new_index') return undefined;
  const settings = flatSettings(options.settings ?? {});
  return chooseShards({ bytes: sum(entries, dataBytesOf), target, settings, limits }, () =>
    readNodes(cluster),
  );
}
