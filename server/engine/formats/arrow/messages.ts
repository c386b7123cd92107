/** Finds the messages of a file or a stream, and reads only their headers. */
import { Footer, type Block } from 'apache-arrow/fb/File_generated';
import * as fb from 'apache-arrow/fb/Message_generated';
import { ByteBuffer } from 'flatbuffers';
import type { Limits } from '../../../../common/limits';
import { bufferOf } from '../../basics/bytes';
import { keepAlive } from '../../basics/keep_alive';
import type { ByteSource } from '../../stores/store';
import { check, refusal } from '../damage';
import type { Cacheable } from '../pass_cache';
import { itemsOf, metadataOf, sizeFrom } from './flatbuffers';

const MAGIC = 'ARROW1';
/** The footer's length and the magic. */
const TRAILER_BYTES = 10;
const CONTINUATION = -1;
const INCOMPLETE = 'the file ends inside a message, so it may be incomplete';
/** About what `FileIndex` holds for one record batch. */
const ENTRY_BYTES = 80;

export interface IpcMessage {
  metadata: fb.Message;
  bodyStart: number;
  end: number;
}

/** By id: where a dictionary's messages start. All but the first are deltas. */
export type Dictionaries = Map<bigint, number[]>;

export interface FileIndex extends Cacheable {
  schema: fb.Schema;
  batches: Array<{ offset: number; firstRow: number; rows: number; dictionaries: Dictionaries }>;
  rows: number;
  compressed: boolean;
  /** Set for a stream that stops without its end marker. */
  unterminated?: boolean;
}

async function readMetadata(source: ByteSource, start: number, length: number, { footerBytes }: Limits) {
  check(start >= 0 && length > 0 && start + length <= source.size, INCOMPLETE);
  if (length > footerBytes)
    throw refusal(`The metadata takes ${length} bytes, over the limit of ${footerBytes} (footerBytes).`);
  return new ByteBuffer(await source.read(start, length));
}

/** Before Arrow 0.15, no marker came before the length. */
async function readPrefix(source: ByteSource, offset: number): Promise<{ start: number; length: number }> {
  check(offset + 4 <= source.size, INCOMPLETE);
  const prefix = bufferOf(await source.read(offset, Math.min(8, source.size - offset)));
  if (prefix.readInt32LE(0) !== CONTINUATION) return { start: offset + 4, length: prefix.readInt32LE(0) };
  check(prefix.length === 8, INCOMPLETE);
  return { start: offset + 8, length: prefix.readInt32LE(4) };
}

export async function readMessage(source: ByteSource, offset: number, limits: Limits): Promise<IpcMessage> {
  const { start, length } = await readPrefix(source, offset);
  const metadata = fb.Message.getRootAsMessage(await readMetadata(source, start, length, limits));
  const end = start + length + sizeFrom(metadata.bodyLength());
  check(end <= source.size, INCOMPLETE);
  check(metadata.version() >= fb.MetadataVersion.V4, 'a message has no known version');
  if (metadataOf(metadata, 'ARROW:experimental_compression'))
    throw refusal(
      'The file has the experimental compression of Arrow 0.17. Write it again with a later version.',
    );
  keepAlive();
  return { metadata, bodyStart: start + length, end };
}

function headerOf<Header>({ metadata }: IpcMessage, type: fb.MessageHeader, Kind: new () => Header): Header {
  const header: Header | null = metadata.headerType() === type ? metadata.header(new Kind()) : null;
  check(header, `a message is not the ${fb.MessageHeader[type]} that is expected`);
  return header;
}

const isDictionary = ({ metadata }: IpcMessage) => metadata.headerType() === fb.MessageHeader.DictionaryBatch;
const dictionaryOf = (message: IpcMessage) =>
  headerOf(message, fb.MessageHeader.DictionaryBatch, fb.DictionaryBatch);

/** The rows of a record batch, or the entries of a dictionary batch. */
export function recordBatchOf(message: IpcMessage): fb.RecordBatch {
  const batch = isDictionary(message)
    ? dictionaryOf(message).data()
    : headerOf(message, fb.MessageHeader.RecordBatch, fb.RecordBatch);
  check(batch, 'a dictionary has no entries');
  return batch;
}

class Indexer {
  readonly index: FileIndex;
  private dictionaries: Dictionaries = new Map();

  constructor(schema: fb.Schema) {
    this.index = { schema, batches: [], rows: 0, compressed: false, bytes: schema.bb?.capacity() ?? 0 };
  }

  add(message: IpcMessage, offset: number, mayReplace: boolean): void {
    const { index, dictionaries } = this;
    index.bytes += ENTRY_BYTES;
    if (isDictionary(message)) {
      const header = dictionaryOf(message);
      const earlier = dictionaries.get(header.id());
      check(header.isDelta() ? earlier : !earlier || mayReplace, 'its dictionaries are out of order');
      // A delta only appends entries, so the batches before it can use the longer dictionary too.
      if (header.isDelta()) earlier?.push(offset);
      else this.dictionaries = (earlier ? new Map(dictionaries) : dictionaries).set(header.id(), [offset]);
      return;
    }
    const batch = recordBatchOf(message);
    const rows = sizeFrom(batch.length(), 2 ** 31 - 1);
    if (rows > 0) index.batches.push({ offset, firstRow: index.rows, rows, dictionaries });
    index.rows += rows;
    index.compressed ||= batch.compression() !== null;
  }
}

/** By the footer, which alone is sure to be right: writers differ in what they put after the first magic. */
async function indexFile(source: ByteSource, limits: Limits): Promise<FileIndex> {
  const end = source.size - TRAILER_BYTES;
  const trailer = end > 0 && bufferOf(await source.read(end, TRAILER_BYTES));
  if (!trailer || trailer.toString('latin1', 4) !== MAGIC)
    throw refusal(
      'The file is incomplete: it starts as Arrow but has no footer. It may still be being copied.',
    );
  const length = trailer.readInt32LE(0);
  const footer = Footer.getRootAsFooter(await readMetadata(source, end - length, length, limits));
  const schema = footer.schema();
  check(schema, 'it has no schema');
  const blocks: Block[] = [
    ...itemsOf(footer, footer.dictionariesLength(), (at) => footer.dictionaries(at)),
    ...itemsOf(footer, footer.recordBatchesLength(), (at) => footer.recordBatches(at)),
  ];
  const indexer = new Indexer(schema);
  for (const offset of blocks.map((block) => sizeFrom(block.offset())))
    indexer.add(await readMessage(source, offset, limits), offset, false);
  return indexer.index;
}

async function indexStream(source: ByteSource, limits: Limits): Promise<FileIndex> {
  let message = await readMessage(source, 0, limits);
  const indexer = new Indexer(headerOf(message, fb.MessageHeader.Schema, fb.Schema));
  for (let offset = message.end; offset < source.size; offset = message.end) {
    const { start, length } = await readPrefix(source, offset);
    if (length === 0 && start === source.size) return indexer.index;
    if (length === 0)
      throw refusal(
        'The file has more after the end of its Arrow stream. Give each stream a file of its own.',
      );
    indexer.add((message = await readMessage(source, offset, limits)), offset, true);
  }
  return { ...indexer.index, unterminated: true };
}

export async function indexMessages(source: ByteSource, limits: Limits): Promise<FileIndex> {
  if (source.size === 0) throw refusal('The file is empty: it is incomplete, or not an Arrow file.');
  const head = bufferOf(await source.read(0, Math.min(MAGIC.length, source.size))).toString('latin1');
  if (head.startsWith('FEA1'))
    throw refusal('The file is Feather version 1, which is not supported. Write it as version 2.');
  return head === MAGIC ? indexFile(source, limits) : indexStream(source, limits);
}
