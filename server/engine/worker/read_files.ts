/** Host side of reading files in workers: in order, a step ahead, and past any file that brings a worker down. */
import { messageOf } from '../../../common/problem';
import { isOutage } from '../stores/problems';
import type { ReadEvent, ReadJob } from './thread/read';
import { onThreads } from './parallel';
import { cutIntoPieces } from './pieces';
import type { Thread } from './pool';

/** What a chunk holds beside a row's bytes. A refused row has no others. */
const ROW_BYTES = 32;

export async function* readFiles(own: Thread, job: ReadJob): AsyncIterable<ReadEvent> {
  const failed = new Set<number>();
  const events = onThreads(own, {
    pieces: cutIntoPieces(job.files, job.fields.length),
    async *run(thread, { spans }) {
      if (failed.has(spans[0].file)) return;
      yield* readPiece(thread, { ...job, files: spans.map((span) => ({ ...job.files[span.file], span })) });
    },
    bytesOf: ({ chunk }: ReadEvent) => (chunk ? chunk.bytes.length + ROW_BYTES * chunk.ends.length : 0),
  });
  for await (const [{ spans }, event] of events) {
    const { file, more } = spans[event.file];
    if (failed.has(file)) continue;
    if (more && event.end?.problem) failed.add(file);
    else if (more && event.end) continue;
    yield { ...event, file };
  }
}

async function* readPiece(thread: Thread, job: ReadJob): AsyncIterable<ReadEvent> {
  let next = 0;
  /** Events of file `next` that were handed on. Reading is repeatable, so after a crash they are skipped. */
  let delivered = 0;
  let atOnce = job.files.length;

  while (next < job.files.length) {
    const first = next;
    const files = job.files.slice(first, first + atOnce);
    const step = (start?: ReadJob) => thread.call('read', start).catch((crash: unknown) => ({ crash }));
    let skip = delivered;
    let pending = step({ ...job, files });
    try {
      while (next < first + files.length) {
        const answer = await pending;
        if ('crash' in answer) {
          if (isOutage(answer.crash)) throw answer.crash;
          // A crash does not say which file caused it: narrow it down to one.
          const suspects = first + files.length - next;
          atOnce = suspects > 1 ? Math.ceil(suspects / 2) : job.files.length;
          if (suspects > 1) break;
          delivered = 0;
          yield { file: next++, end: { problem: messageOf(answer.crash) } };
          break;
        }
        const last = answer.events.at(-1);
        if (!last?.end || last.file < files.length - 1) pending = step();
        for (const event of answer.events) {
          if (skip-- > 0 && !event.end) continue;
          const file = next;
          if (event.end) [next, delivered, skip] = [next + 1, 0, 0];
          else delivered++;
          yield { ...event, file };
        }
      }
    } finally {
      if (next < first + files.length) await thread.call('stopReading');
    }
  }
}
