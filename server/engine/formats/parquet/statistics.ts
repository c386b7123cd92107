/** What the footer's statistics prove about a column in every row group. */
import { bufferOf } from '../../basics/bytes';
import { fitsLong, LONG_DIGITS, signedBigEndian } from '../../basics/exact';
import type { ColumnChunk, RowGroup } from './footer';
import type { Leaf } from './schema';

export class Statistics {
  private proofs?: boolean[];

  constructor(
    private readonly leaves: Leaf[],
    private readonly groups: RowGroup[],
  ) {}

  readonly fitsLong = (leaf: Leaf): boolean => {
    const { type, width } = leaf;
    if (type.kind !== 'decimal' || type.scale !== 0) return false;
    return type.precision <= LONG_DIGITS || (width > 0 && width <= 8) || this.proves(leaf);
  };

  pointsOnly(leaf: Leaf): boolean {
    return this.proves(leaf);
  }

  /** One pass over the footer answers for all columns. */
  private proves({ index }: Leaf): boolean {
    this.proofs ??= this.groups.reduce(
      (proofs, group) => {
        const chunks = group.chunks();
        return this.leaves.map(({ type }, at) => {
          const holds = type.kind === 'decimal' ? holdsLongs : holdsPoints;
          return proofs[at] && at < chunks.length && (holdsNothing(chunks[at]) || holds(chunks[at]));
        });
      },
      this.leaves.map(() => this.groups.length > 0),
    );
    return this.proofs[index];
  }
}

function holdsNothing({ metadata, levels }: ColumnChunk): boolean {
  return metadata.struct(12)?.int(3) === levels;
}

/** Only `min_value` and `max_value` count: the older pair was sorted byte by byte, whatever the type. */
function holdsLongs({ metadata }: ColumnChunk): boolean {
  const statistics = metadata.struct(12);
  // A bound that is marked as inexact may have been cut short.
  if (!statistics || statistics.flag(7) === false || statistics.flag(8) === false) return false;
  return [statistics.binary(5), statistics.binary(6)].every(
    (bound) => bound?.length && fitsLong(signedBigEndian(bufferOf(bound))),
  );
}

/** WKB numbers a point 1, and adds thousands for more dimensions. */
function holdsPoints({ metadata }: ColumnChunk): boolean {
  const kinds = [...(metadata.struct(17)?.ints(2) ?? [])];
  return kinds.length > 0 && kinds.every((kind) => kind % 1000 === 1);
}
