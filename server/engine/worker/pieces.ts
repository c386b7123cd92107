/** Cuts files into pieces of about equal work. The cuts depend on the files alone, and never on the threads. */
import type { Part } from '../sources/entry';
import { isArchive } from '../stores/names';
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

interface PieceInput {
  store: StoreAddress;
  part: Partial<Pick<Part, 'path' | 'bytes' | 'read'>>;
  /** Unset where its bytes are read, and not its rows. */
  rows?: { from?: number; to?: number };
}

/** Of JSON. Each thread decodes the pages that a cut runs through, so much smaller pieces would repeat much work. */
const PIECE_BYTES = 16 * 1024 * 1024;
/** Rough weights: of a row's action line, of a value with its name, and of opening a file. */
const WEIGHT = { row: 40, value: 20, storedByte: 2, file: 64 * 1024 };

/** From a server, each thread would fetch the pages that it shares with others. In a zip, it would inflate all before. */
export const isQuickToSeek = ({ store, part: { path = '' } }: PieceInput) =>
  store.kind === 'local' && !path.split('/').some(isArchive);

const rowBytesOf = ({ bytes = 0, read: { rows = 0 } = {} }: PieceInput['part'], columns: number) =>
  WEIGHT.row + WEIGHT.value * columns + (WEIGHT.storedByte * bytes) / (rows || 1);

/** About what its rows take as JSON, which stands for the work on them. */
export const weightOf = (part: PieceInput['part'], columns: number) =>
  WEIGHT.file + (part.read?.rows ?? 0) * rowBytesOf(part, columns);

export function cutIntoPieces(files: PieceInput[], columns: number, pieceBytes = PIECE_BYTES): Piece[] {
  const pieces: Piece[] = [];
  let room = 0;
  const add = (span: Span, bytes: number, pinned: boolean) => {
    if (bytes > room) {
      pieces.push({ spans: [] });
      room = pieceBytes;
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
    const weight = WEIGHT.file + (to - from) * rowBytesOf(part, columns);
    const count =
      divisible && isQuickToSeek({ store, part }) ? Math.min(to - from, Math.ceil(weight / pieceBytes)) : 1;
    if (count <= 1) {
      // The job's own thread has made the pass over such a file, which another would have to repeat.
      add({ file, ...rows }, weight, !divisible && weight > pieceBytes);
      continue;
    }
    const cut = (at: number) => from + Math.floor(((to - from) * at) / count);
    for (let at = 0; at < count; at++)
      add({ file, from: cut(at), to: cut(at + 1), more: at + 1 < count }, pieceBytes, false);
  }
  return pieces;
}
