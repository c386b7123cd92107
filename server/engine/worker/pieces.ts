/** Cuts files into pieces of about equal work. The cuts depend on the files alone, and never on the threads. */
import type { Part } from '../sources/entry';
import type { StoreAddress } from '../stores/store';

/** Some rows of `files[file]`. `more` is set where the next piece goes on with that file. */
export interface Span {
  file: number;
  from?: number;
  to?: number;
  more?: boolean;
}

export interface Piece {
  /** A span of a file that is cut is alone in its piece. */
  spans: Span[];
  /** Only the job's own thread takes it. */
  pinned?: boolean;
}

interface Input {
  store: StoreAddress;
  part: Partial<Pick<Part, 'bytes' | 'read'>>;
  /** Unset where its bytes are read, and not its rows. */
  rows?: { from?: number; to?: number };
}

/** Of JSON. Each thread decodes the pages that a cut runs through, so much smaller pieces would repeat much work. */
const PIECE_BYTES = 16 * 1024 * 1024;
/** Rough weights: of a row's action line, of a value with its name, and of opening a file. */
const WEIGHT = { row: 40, value: 20, storedByte: 2, file: 64 * 1024 };

export function piecesOf(files: Input[], columns: number): Piece[] {
  const pieces: Piece[] = [];
  let room = 0;
  const add = (span: Span, bytes: number, pinned: boolean) => {
    if (bytes > room) {
      pieces.push({ spans: [] });
      room = PIECE_BYTES;
    }
    const piece = pieces[pieces.length - 1];
    piece.spans.push(span);
    piece.pinned ||= pinned;
    room -= bytes;
  };
  for (const [file, { store, part, rows }] of files.entries()) {
    const { bytes = 0, read: { rows: all = 0, divisible = false } = {} } = part;
    if (!rows || all === 0) {
      add({ file, ...rows }, WEIGHT.file + bytes, false);
      continue;
    }
    const { from = 0, to = all } = rows;
    const rowBytes = WEIGHT.row + WEIGHT.value * columns + (WEIGHT.storedByte * bytes) / all;
    const weight = WEIGHT.file + (to - from) * rowBytes;
    // From a server, each thread would fetch the pages that it shares with others.
    const count =
      divisible && store.kind === 'local' ? Math.min(to - from, Math.ceil(weight / PIECE_BYTES)) : 1;
    if (count <= 1) {
      // The job's own thread has made the pass over such a file, which another would have to repeat.
      add({ file, ...rows }, weight, !divisible && weight > PIECE_BYTES);
      continue;
    }
    const cut = (at: number) => from + Math.floor(((to - from) * at) / count);
    for (let at = 0; at < count; at++)
      add({ file, from: cut(at), to: cut(at + 1), more: at + 1 < count }, PIECE_BYTES, false);
  }
  return pieces;
}
