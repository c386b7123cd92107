/** One leaf in one row group. Pages are compressed as they fill, so only the open one is held at full size. */
import type { CompressionCodec, Encoding } from 'hyparquet';
import { ByteWriter } from 'hyparquet-writer';
import type { ValueType } from '../../../../../common/values';
import { viewAs } from '../../../basics/bytes';
import { wordsPerValue, type DenseColumn } from '../../../columns/dense/column';
import type { Compress } from '../../writing/compressors';
import { NumberDictionary, TextDictionary, type Dictionary } from '../../writing/dictionaries';
import { ByteBuffer } from '../../writing/byte_buffer';
import { bitsFor } from '../rle';
import { writePageHeader } from '../hyparquet';
import type { WriteLevels } from './levels';
import { recordGeometryTypes } from './key_value_metadata';
import { writeBits, writeRuns } from './rle';
import type { WriteField } from './schema';
import { ChunkSummary, type WrittenChunk } from './summary';
import { storedType, toStored, writePlain } from './values';

export interface Codec {
  name: CompressionCodec;
  compress: Compress;
}

type PageHeader = Parameters<typeof writePageHeader>[1];

const PAGE_BYTES = 1024 * 1024;
const PAGE_ENTRIES = 20_000;
const DICTIONARY_BYTES = 1024 * 1024;
/** After this many values, a dictionary that saves no space is given up. */
const TRIAL_VALUES = 5000;

/** All chunks put their pages together here, one at a time. */
const page = new ByteBuffer();

const takeWords = (sink: ByteBuffer) => viewAs(Int32Array, sink.take());

export class ChunkWriter {
  private readonly type: ValueType;
  private readonly summary: ChunkSummary;
  private dictionary?: Dictionary;
  /** Of the open page. `values` are keys for as long as there is a `dictionary`. */
  private readonly definition = new ByteBuffer();
  private readonly repetition = new ByteBuffer();
  private readonly values = new ByteBuffer();

  private readonly pages: Uint8Array[] = [];
  private dictionaryPage?: Uint8Array;
  private readonly totals = { uncompressedBytes: 0, compressedBytes: 0 };

  constructor(
    private readonly field: WriteField,
    private readonly codec: Codec,
  ) {
    this.type = storedType(field);
    this.summary = new ChunkSummary(field);
    this.dictionary = dictionaryFor(this.type);
  }

  get heldBytes(): number {
    const open = this.definition.length + this.repetition.length + this.values.length;
    return this.totals.compressedBytes + open + (this.dictionary?.heldBytes ?? 0);
  }

  /** Takes whole rows, so that no page starts in the middle of one. */
  add(dense: DenseColumn, { definition, repetition }: WriteLevels): void {
    const values = toStored(this.field, dense);
    if (values.days) this.endDictionary();
    if (this.type.kind === 'geometry') recordGeometryTypes(this.field, values);
    this.summary.count(values, definition);
    this.definition.append(definition);
    if (repetition) this.repetition.append(repetition);

    const { dictionary } = this;
    if (!dictionary) {
      writePlain(this.values, values, this.type);
      // INT96 has no order that readers agree on.
      if (!values.days) this.summary.bounds.add(values);
    } else {
      dictionary.fillKeys(values, this.values.words(values.count));
      const wasteful = dictionary.uses >= TRIAL_VALUES && !dictionary.isWorthwhile;
      if (wasteful || dictionary.entryBytes >= DICTIONARY_BYTES) this.endDictionary();
    }
    if (this.values.length >= PAGE_BYTES || this.definition.length >= 4 * PAGE_ENTRIES) this.closePage();
  }

  close(): { pages: Uint8Array[]; written: WrittenChunk } {
    this.endDictionary();
    this.closePage();
    const { dictionaryPage, totals } = this;
    const encodings: Encoding[] = dictionaryPage ? ['PLAIN', 'RLE', 'RLE_DICTIONARY'] : ['PLAIN', 'RLE'];
    const { uncompressedBytes, compressedBytes } = totals;
    const sizes = { uncompressedBytes, compressedBytes, dictionaryBytes: dictionaryPage?.length ?? 0 };
    return {
      pages: dictionaryPage ? [dictionaryPage, ...this.pages] : this.pages,
      written: this.summary.written(this.codec.name, encodings, sizes),
    };
  }

  /** Later values are plain. So are the open page's, unless the dictionary saves space or a closed page needs it. */
  private endDictionary(): void {
    const { dictionary } = this;
    if (!dictionary) return;
    this.summary.bounds.add(dictionary.values());
    if (dictionary.isWorthwhile || (this.pages.length > 0 && dictionary.size > 0)) {
      this.closePage();
      writePlain(page, dictionary.values(), this.type);
      const dictionary_page_header = { num_values: dictionary.size, encoding: 'PLAIN' as const };
      this.dictionaryPage = this.finishPage({ type: 'DICTIONARY_PAGE', dictionary_page_header });
    } else writePlain(this.values, dictionary.values(takeWords(this.values).slice()), this.type);
    this.dictionary = undefined;
  }

  private closePage(): void {
    const num_values = this.definition.length / 4;
    if (num_values === 0) return;
    if (this.field.repetition > 0) writeLevels(takeWords(this.repetition), this.field.repetition);
    writeLevels(takeWords(this.definition), this.field.definition);
    const entries = this.dictionary?.size ?? 0;
    if (entries > 0) {
      const width = bitsFor(entries - 1) || 1;
      page.byte(width);
      writeRuns(page, takeWords(this.values), width);
    } else if (this.type.kind === 'boolean') {
      const flags = takeWords(this.values);
      writeBits(page, flags, 1, Math.ceil(flags.length / 8));
    } else page.append(this.values.take());
    const data_page_header = {
      num_values,
      encoding: entries > 0 ? 'RLE_DICTIONARY' : 'PLAIN',
      definition_level_encoding: 'RLE',
      repetition_level_encoding: 'RLE',
    } as const;
    this.pages.push(this.finishPage({ type: 'DATA_PAGE', data_page_header }));
  }

  private finishPage(
    header: Omit<PageHeader, 'compressed_page_size' | 'uncompressed_page_size'>,
  ): Uint8Array {
    const content = page.take();
    const stored = this.codec.compress(content);
    const head = new ByteWriter(64);
    writePageHeader(head, {
      ...header,
      compressed_page_size: stored.length,
      uncompressed_page_size: content.length,
    });
    this.totals.uncompressedBytes += head.offset + content.length;
    this.totals.compressedBytes += head.offset + stored.length;
    return Buffer.concat([head.getBytes(), stored]);
  }
}

function dictionaryFor(type: ValueType): Dictionary | undefined {
  if (type.kind === 'string' || type.kind === 'bytes') return new TextDictionary();
  const width = wordsPerValue(type);
  return type.kind !== 'boolean' && (width === 1 || width === 2) ? new NumberDictionary(width) : undefined;
}

/** With their length in bytes before them. */
function writeLevels(levels: Int32Array, max: number): void {
  const start = page.reserve(4).length;
  page.length += 4;
  writeRuns(page, levels, bitsFor(max));
  page.view.setInt32(start, page.length - start - 4, true);
}
