/** The bulk API's replies, and small bulk requests whose items must all be answered for good. */
import { COMMA } from '../basics/ascii';
import { parsedOrText, type Cluster } from './cluster';
import { ClusterError, isTooLarge, type ErrorBody } from './errors';
import type { RetryPolicy } from './retry';

const MOST_ITEMS = 10_000;

export interface BulkItem {
  status: number;
  _index?: string;
  _id?: string;
  result?: string;
  error?: ErrorBody;
  _seq_no?: number;
  _primary_term?: number;
}

export interface BulkReply {
  items?: Array<Record<string, BulkItem>>;
}

function itemsOf(reply: BulkReply, expected: number): BulkItem[] {
  if (reply.items?.length !== expected) throw ClusterError.notOpenSearch(200);
  return reply.items.map((item) => item.create ?? item.index ?? item.delete);
}

const [OPENING, ITEM_END, CLOSING] = ['{"items":[', '}}', ']}'];

/** As `itemsOf`, from a reply's bytes. It is nearly always one item over and over, which is then parsed once. */
export function parseItems(reply: Buffer, expected: number): BulkItem[] {
  const parse = (text: string, count: number) => itemsOf(parsedOrText(text) as BulkReply, count);
  const firstEnd = reply.indexOf(ITEM_END) + ITEM_END.length;
  const step = firstEnd - OPENING.length + ','.length;
  const items = reply.subarray(OPENING.length, -CLOSING.length);
  // Items repeat where the list equals itself, moved along by one.
  const alike =
    items.length === expected * step - 1 &&
    items[step - 1] === COMMA &&
    items.subarray(step).equals(items.subarray(0, -step));
  if (!alike) return parse(reply.toString(), expected);
  const one = reply.toString('utf8', 0, firstEnd) + reply.toString('utf8', reply.length - CLOSING.length);
  return new Array(expected).fill(parse(one, 1)[0]);
}

/** Sends actions (each with its line ends) that are safe to repeat. Any failure but a conflict throws. */
export function sendActions(cluster: Cluster, retries: RetryPolicy, actions: string[]): Promise<BulkItem[]> {
  return inHalves(actions, async (some) => {
    const answers: BulkItem[] = [];
    let open = some.map((_, position) => position);
    await retries.retry(async () => {
      const reply = await cluster.send<BulkReply>({
        method: 'POST',
        path: '/_bulk',
        query: {
          filter_path: 'items.*._index,items.*.status,items.*.error,items.*._seq_no,items.*._primary_term',
        },
        lines: open.map((position) => some[position]).join(''),
      });
      itemsOf(reply, open.length).forEach((item, n) => (answers[open[n]] = item));
      open = open.filter((position) => answers[position].error && answers[position].status !== 409);
      if (open.length > 0) throw ClusterError.fromReply(answers[open[0]].status, answers[open[0]]);
    });
    return answers;
  });
}

/** Asks about all the items at once, or half by half where that is more than the cluster or a proxy takes. */
export async function inHalves<Item, Result>(
  items: Item[],
  ask: (some: Item[]) => Promise<Result[]>,
): Promise<Result[]> {
  if (items.length === 0) return [];
  try {
    if (items.length <= MOST_ITEMS) return await ask(items);
  } catch (error) {
    const tooMany =
      isTooLarge(error) || (error instanceof ClusterError && /max_result_window/.test(error.message));
    if (!tooMany || items.length === 1) throw error;
  }
  const middle = Math.ceil(items.length / 2);
  return [...(await inHalves(items.slice(0, middle), ask)), ...(await inHalves(items.slice(middle), ask))];
}
