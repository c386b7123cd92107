/** Writes ORC, in version 1 of its specification (file version 0.12). */
import type { Column } from '../../../../common/values';
import type { WriterSettings } from '../writing/table_writer';
import type { Compress } from '../writing/compressors';
import { GroupedWriter, lengthOf, type OpenGroup, STRIDE } from '../writing/grouped_writer';
import { encode, packed, type Message } from './protobuf';
import { OrcStatistics } from './statistics';
import { BLOCK_BYTES, blocksOf } from './streams';
import { Stripe } from './stripe';
import { fieldsOf, typeMessage, type OrcField } from './types';

const MAGIC = Buffer.from('ORC');
const COMPRESSION_KINDS = ['none', 'zlib', 'snappy'];
/** No registered writer has this number. So readers apply no workaround for another writer's bugs. */
const WRITER = { id: 0x5049, version: 6 };
const PROLEPTIC_GREGORIAN = 2;

export class OrcWriter extends GroupedWriter {
  private readonly fields: OrcField[];
  private readonly compress?: Compress;
  private readonly compressionKind: number;
  private readonly statistics: OrcStatistics[];
  private readonly stripes: Array<{ information: Message; statistics: Uint8Array }> = [];
  private totalRows = 0;

  constructor(columns: Column[], { compression, compress, stripeBytes }: WriterSettings) {
    super(MAGIC, { bytes: stripeBytes, rows: Infinity });
    this.fields = fieldsOf(columns);
    this.compress = compression === 'none' ? undefined : compress;
    this.compressionKind = COMPRESSION_KINDS.indexOf(compression);
    this.statistics = this.fields.map(({ type }) => new OrcStatistics(type));
  }

  protected openGroup(): OpenGroup {
    const stripe = new Stripe(this.fields, this.compress);
    return {
      add: (piece) => stripe.add(piece),
      get heldBytes() {
        return stripe.heldBytes;
      },
      close: (rows, offset) => {
        const { sections, statistics } = stripe.close();
        const [index, data, footer] = sections.map(lengthOf);
        this.stripes.push({
          information: { 1: offset, 2: index, 3: data, 4: footer, 5: rows },
          statistics: encode({ 1: statistics.map(({ message }) => message) }),
        });
        statistics.forEach((column, id) => this.statistics[id].merge(column));
        this.totalRows += rows;
        return sections.flat();
      },
    };
  }

  protected footer(offset: number): Uint8Array[] {
    const compressed = (message: Message) => blocksOf(encode(message), this.compress);
    const metadata = compressed({ 1: this.stripes.map(({ statistics }) => statistics) });
    const footer = compressed({
      1: MAGIC.length,
      2: offset,
      3: this.stripes.map(({ information }) => information),
      4: this.fields.map(typeMessage),
      6: this.totalRows,
      7: this.statistics.map(({ message }) => message),
      8: STRIDE,
      9: WRITER.id,
      11: PROLEPTIC_GREGORIAN,
    });
    const postscript = encode({
      1: lengthOf(footer),
      2: this.compressionKind,
      3: BLOCK_BYTES,
      4: packed([0, 12]),
      5: lengthOf(metadata),
      6: WRITER.version,
      8000: MAGIC,
    });
    return [...metadata, ...footer, postscript, Uint8Array.of(postscript.length)];
  }
}
