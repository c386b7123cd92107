import { LoadFinder } from '../ledger/load_finder';
import { comparingValues } from '../runs/values';
import { expectedIn } from '../runs/verify';
import type { LoadContext } from './context';
import type { FileContent } from './file_state';

/**
 * Deletes the altered documents of these contents, whose files are at hand. The proof then finds them missing and sends
 * them again. That also works in a data stream, and a kill in between leaves rows that any restore puts back.
 */
export async function removeAltered(
  contents: FileContent[],
  { ledger, probe, thread, run }: LoadContext,
): Promise<void> {
  const now = await probe.snapshot();
  const loads = await expectedIn({ probe, now }, await new LoadFinder(ledger, probe.index, now).all(), true);
  const rows = new Map(contents.map(({ id, version }) => [id, version.rows]));
  await comparingValues(loads, { probe, now }, thread, async (compare) => {
    for (const load of loads) {
      const to = rows.get(load.stored.id) ?? 0;
      for await (const block of load.blocks(to)) {
        run.stop.signal.throwIfAborted();
        await load.settleBlock(block, { probe, now });
        const { altered } = await compare(load, block);
        await probe.remove([...altered].flatMap(([offset, hits]) => (block.first + offset < to ? hits : [])));
      }
    }
  });
}
