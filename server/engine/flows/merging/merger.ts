/** One instance's part in a flow's merges: it starts those that are due, and takes up those that others have left. */
import { setTimeout as sleep } from 'timers/promises';
import { flowRecordId, type MergeRecord, type Piece } from '../../ledger/flow_records';
import type { Versioned } from '../../ledger/ledger';
import type { BatchContext } from '../batch/task';
import { inState, livingInstances, recalled, shownId, type VersionedFile } from '../flow_state';
import { dueAt, dueMerges, type Waiting } from './bins';
import { carryOut } from './merge';

/** How soon it hears of what other instances have set aside, or left undone. */
const LOOK_MS = 10_000;
/** A piece that is this far past its time lies on a server that is gone. */
const ABANDONED_MS = 600_000;
const MOST_OPEN = 1000;

const piecesOf = ({ record }: VersionedFile) => (record.state === 'merging' && record.sent?.pieces) || [];

export class Merger {
  /** As of the last look, with what this instance has set aside since. It only tells when to look again. */
  private waiting: Waiting[] = [];
  private lookAt = 0;
  /** The merges that this instance could not finish. Any other is tried at once. */
  private readonly failed = new Set<string>();

  constructor(private readonly shift: BatchContext) {}

  /** `files` have just left a batch. */
  note(files: VersionedFile[]): void {
    for (const file of files) this.add(file, piecesOf(file));
  }

  /** True when files may have come back to the queue. */
  async turn(): Promise<boolean> {
    if (Date.now() < this.lookAt && dueMerges(this.waiting, Date.now()).length === 0) return false;
    return (await this.look(Date.now())).worked;
  }

  /** Merges all that waits, and stays until other instances have finished their merges too. */
  async flush(): Promise<void> {
    for (let again = true; again;) {
      const { worked, elsewhere } = await this.look(Infinity);
      if (elsewhere) await sleep(250, undefined, { signal: this.shift.signal });
      again = worked || elsewhere;
    }
  }

  private add(file: VersionedFile, pieces: Piece[]): void {
    for (const piece of pieces) this.waiting.push({ file: shownId(file), bytes: file.record.bytes, piece });
  }

  private async look(now: number): Promise<{ worked: boolean; elsewhere: boolean }> {
    const { book, presence, tools, once } = this.shift;
    this.lookAt = Date.now() + LOOK_MS;
    this.waiting = [];
    const own = [{ term: { kind: 'flow_merge' } }, { term: { flow: book.name } }];
    const anything = [own[1], { bool: { should: [own[0], inState('merging')] } }];
    const result = { worked: false, elsewhere: false };
    if (now === Infinity) await book.ledger.refresh();
    if ((await book.ledger.search(anything, { size: 0 })).total === 0) return result;

    const inbox = await tools.inbox.identity();
    const { records: open } = await book.ledger.search<MergeRecord>([...own, { term: { inbox } }], {
      size: MOST_OPEN,
    });
    const living = livingInstances((await book.activity()).record);
    for (const merge of open) {
      const { holder, dueAt: retryAt } = merge.record;
      if (holder !== undefined && holder !== presence.id && holder in living) result.elsewhere = true;
      else if (!this.failed.has(merge.id) || (!once && retryAt <= Date.now())) await this.take(merge, result);
    }
    const spokenFor = new Set(open.flatMap(({ record }) => record.members.map(({ key }) => key)));

    await book.ledger.refresh();
    for await (const files of book.pages([inState('merging')])) {
      for (const file of files) {
        this.add(
          file,
          piecesOf(file).filter(
            (piece) => piece.inbox === inbox && !piece.merge && !spokenFor.has(piece.key),
          ),
        );
        await this.rescue(file, inbox);
      }
    }
    const due = dueMerges(this.waiting, now);
    const gone = new Set(due.flat());
    this.waiting = this.waiting.filter((one) => !gone.has(one));
    for (const some of due) {
      const members = some.map(({ file, piece }) => ({ file, key: piece.key }));
      const record: MergeRecord = {
        kind: 'flow_merge',
        flow: book.name,
        inbox,
        members,
        attempts: 0,
        dueAt: 0,
      };
      // Named after its first piece, so that of two instances that see the same, one starts it.
      await this.take({ id: flowRecordId.merge(members[0].key), record }, result);
    }
    return result;
  }

  private async take(
    merge: Versioned<MergeRecord>,
    result: { worked: boolean; elsewhere: boolean },
  ): Promise<void> {
    const { book, presence, signal } = this.shift;
    signal.throwIfAborted();
    merge.record.holder = presence.id;
    merge.record.attempts++;
    if (!(await book.ledger.tryWrite(merge))) return void (result.elsewhere = true);
    await carryOut(merge, this.shift);
    if (merge.record.holder) this.failed.delete(merge.id);
    else {
      this.failed.add(merge.id);
      this.lookAt = Math.min(this.lookAt, merge.record.dueAt);
    }
    result.worked = true;
  }

  /** A file in a watched folder is still there, so any instance can set it aside anew. */
  private async rescue(file: VersionedFile, inbox: string): Promise<void> {
    const { found, sent } = file.record;
    const isAbandoned = (piece: Piece) =>
      piece.inbox !== inbox && !piece.merge && dueAt(piece) + ABANDONED_MS < Date.now();
    if (!found || !sent?.pieces.every(isAbandoned)) return;
    await this.shift.book.save(file, { state: 'queued', dueAt: 0, ...recalled(file.record) });
  }
}
