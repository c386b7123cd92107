/** One attempt to send some contents: claim them, send the rows that the index lacks, and prove that all are in. */
import { Problem } from '../../../common/problem';
import { plural } from '../../../common/wording';
import { slices } from '../basics/batching';
import { ROWS_AT_ONCE } from '../ledger/load_state';
import { restoreSettings } from '../opensearch/load_settings';
import { continues, deletedProblem, writesBetween, type IndexState } from '../opensearch/index_probe';
import { Sender } from '../opensearch/sender';
import { changesDocuments, pipelineNames } from '../plan/validator';
import type { LoadContext } from './context';
import { Checkpoints } from './checkpoints';
import { Claim } from './claim';
import { Feeder, type SendContext } from './feeder';
import type { FileContent } from './file_state';
import type { Winners } from './winners';
import { readFiles } from '../worker/read_files';

export const WATCH_EVERY_MS = 2000;

/** Past this many claims, the records of small files are evicted from memory, and read again for the proof. */
const RESIDENT_CLAIMS = 1000;
/** Past this many, the thread's heap is worth giving back while it has nothing to read. Its next job starts it again. */
const MANY_CONTENTS = 10_000;

export class SendAttempt {
  /** Contents that another run has, or that turned out to lack rows. They need another attempt. */
  readonly again: FileContent[] = [];
  private readonly loads = new Set<string>();
  private readonly claims: Claim[] = [];
  private readonly sending: SendContext;
  private watchedAt = Date.now();
  private indexDeleted = false;

  constructor(
    private readonly context: LoadContext,
    before: IndexState,
    winners?: Winners,
  ) {
    const { run, probe, plan, config, target } = context;
    const piped = pipelineNames(plan, target).length > 0;
    const sender = new Sender({
      cluster: run.caller.cluster,
      probe,
      retries: run.retries,
      settings: config.bulk,
      pipeline: plan.pipeline,
      piped,
      before,
      rollsOver: before.indices[0]?.name !== plan.index,
      stop: run.stop,
    });
    this.sending = {
      sender,
      before,
      winners,
      verbatim: !changesDocuments(plan, target),
      checkpoints: new Checkpoints(run.stop),
      written: { created: 0, updated: 0, deleted: 0 },
    };
  }

  async send(contents: FileContent[]): Promise<void> {
    if (contents.length > MANY_CONTENTS) await this.context.thread.stop();
    for (const some of slices(longestFirst(contents), ROWS_AT_ONCE, ({ version }) => version.rows)) {
      this.context.run.stop.signal.throwIfAborted();
      if (this.indexDeleted) return;
      const claims = (await Promise.all(some.map((content) => this.claim(content)))).filter(
        (claim) => claim !== undefined,
      );
      this.claims.push(...claims);
      for (const { content, wanted } of claims) if (!wanted) content.stage = 'sent';
      const open = claims.filter(({ wanted }) => wanted);
      await this.sending.winners?.rank(open);
      await this.read(open.filter(({ content }) => !content.problem));
      this.evict(claims);
    }
  }

  private evict(claims: Claim[]): void {
    if (this.claims.length > RESIDENT_CLAIMS) for (const claim of claims) claim.evict();
  }

  private async eachClaim(work: (claim: Claim) => Promise<void>): Promise<void> {
    for (const some of slices(this.claims, ROWS_AT_ONCE, ({ content }) => content.version.rows)) {
      await Promise.all(some.map((claim) => claim.restore().then(() => work(claim))));
      this.evict(some);
    }
  }

  private async claim(content: FileContent): Promise<Claim | undefined> {
    // A file and a shorter copy of it share a load, and take turns.
    const taken = this.loads.has(content.id);
    this.loads.add(content.id);
    content.counted ||= taken;
    try {
      const claim = taken ? undefined : await Claim.make(content, this.context, this.sending.before);
      if (!claim) this.again.push(content);
      return claim;
    } catch (error) {
      if (!(error instanceof Problem) || error.kind !== 'bad_source') throw error;
      content.problem = error.message;
    }
  }

  /** Returns the index as it is afterwards. */
  async finish(): Promise<IndexState> {
    const { run, probe } = this.context;
    const { sender, before, written } = this.sending;
    if (this.claims.length > MANY_CONTENTS) await this.context.thread.stop();
    await sender.finish();
    run.stage = 'verifying';
    const after = await this.windUp();
    const deleted = this.indexDeleted || !continues(before, after);
    const quiet =
      !deleted &&
      !sender.metConflicts &&
      written.deleted === 0 &&
      after.count - before.count === written.created &&
      writesBetween(before.seqNos, after.seqNos) === written.created + written.updated;

    await this.eachClaim(async (claim) => {
      const { missing, first = 0 } = await claim.prove(quiet, { probe, now: after });
      await claim.close(after, missing === 0);
      if (!deleted) this.conclude(claim.content, missing, first);
    });
    if (deleted) throw deletedProblem(probe.index, after, 'load');
    return after;
  }

  /** After a stop: saves what was answered. Leases stay open if rows are in doubt, so the next run looks. */
  async abandon(): Promise<void> {
    await this.sending.sender.idle();
    const after = await this.windUp();
    if (this.sending.sender.leftInDoubt) return;
    await this.eachClaim(async (claim) => {
      if (claim.load.record.open && !claim.inherited) await claim.close(after, false);
    });
  }

  private async windUp(): Promise<IndexState> {
    const { probe } = this.context;
    const steps = [
      probe.snapshot(),
      this.sending.checkpoints.finish(),
      restoreSettings(probe.cluster, probe.index),
    ] as const;
    // When one fails, the others must not go on behind the back of a resumed run.
    await Promise.allSettled(steps);
    return (await Promise.all(steps))[0];
  }

  /** OpenSearch makes a deleted index anew for the next write, so no answer would tell. */
  private async watchIndex(): Promise<void> {
    if (Date.now() - this.watchedAt < WATCH_EVERY_MS) return;
    this.indexDeleted = !(await this.context.probe.outlives(this.sending.before));
    this.watchedAt = Date.now();
  }

  private async read(claims: Claim[]): Promise<void> {
    const { thread, plan, config, run } = this.context;
    const feeders = claims.map((claim) => new Feeder(claim, this.context, this.sending));
    const files = claims.map(({ content: { file, part }, wanted }, n) => ({
      store: file.entry.store,
      part,
      rows: { framing: feeders[n].framing, ...wanted },
    }));
    for await (const { file, chunk, end } of readFiles(thread, {
      files,
      fields: plan.fields,
      limits: config.limits,
    })) {
      run.stop.signal.throwIfAborted();
      await this.watchIndex();
      if (this.indexDeleted) return;
      const { content } = claims[file];
      content.stage = end ? 'sent' : 'loading';
      if (chunk) await feeders[file].feed(chunk);
      if (end?.problem) content.problem = end.problem;
      else if (end) content.times.read = new Date().toISOString();
    }
  }

  private conclude(content: FileContent, missing: number, firstMissing: number): void {
    if (content.problem) return;
    if (missing === 0) {
      content.stage = 'verified';
      content.times.verified = new Date().toISOString();
    } else if (content.repaired) {
      content.missing = missing;
      content.problem = `The index lacks ${plural(missing, 'accepted row')}, from row ${firstMissing + 1} on. Is something deleting them?`;
    } else {
      content.repaired = true;
      this.again.push(content);
    }
  }
}

/** Only contents of the same load change places. */
function longestFirst(contents: FileContent[]): FileContent[] {
  const longest = new Map<string, number>();
  for (const { id, version } of contents) longest.set(id, Math.max(longest.get(id) ?? 0, version.rows));
  const isShorter = ({ id, version }: FileContent) => Number(version.rows !== longest.get(id));
  return [...contents].sort((a, b) => isShorter(a) - isShorter(b));
}
