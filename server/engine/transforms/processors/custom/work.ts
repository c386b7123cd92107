/** Puts the parts of an entry through a custom processor. It runs in the processor's own process. */
import { closeSync, openSync, writeFileSync } from 'fs';
import { join } from 'path';
import { messageOf } from '../../../../../common/problem';
import { bufferOf } from '../../../basics/bytes';
import { openPart } from '../../open_part';
import { fileStampOf } from '../../../sources/stamps';
import { openStore } from '../../../stores';
import type { Part } from '../../../sources/entry';
import type { RecordColumn } from '../../../sources/processing';
import { piecesOf, sha256Of } from '../../../stores/pieces';
import type { OpenFile } from '../../../stores/store';
import type { Context, Processor, RecordProcessor } from './api';
import { callContent, callRecord, takesRecords, withContext } from './calls';
import { RecordWriter } from './record_file';
import { recordsOf } from './records';
import type { FileWork, WorkDone } from './task';

const PIECE_BYTES = 256 * 1024;

type Write = (piece: string | Uint8Array) => void;

async function* contentOf(file: OpenFile): AsyncIterable<Buffer> {
  for await (const [, piece] of piecesOf(file, PIECE_BYTES)) yield bufferOf(piece);
}

/** Keeps the stack, which has the line of the module. */
const at = (place: string, error: unknown) =>
  Object.assign(new Error(`${place}: ${messageOf(error)}`), { stack: Object(error).stack });

class PartRunner {
  private bytesLeft: number;

  constructor(
    private readonly work: FileWork,
    private readonly folder: string,
  ) {
    this.bytesLeft = work.outputBytes;
  }

  /** `use` gets a part's content, and a way to write its new content. */
  async eachPart<T>(use: (file: OpenFile, write: Write, part: Part, n: number) => Promise<T>): Promise<T[]> {
    const { store, parts } = this.work.entry;
    const results: T[] = [];
    for (const [n, part] of parts.entries()) {
      const file = await openStore(store).open(part.path);
      try {
        if (file.stamp !== fileStampOf(part)) throw new Error('the file changed while it was read');
        results.push(await this.writing(`${n}`, (write) => use(file, write, part, n)));
      } catch (error) {
        throw part.relativePath ? at(part.relativePath, error) : error;
      } finally {
        await file.close();
      }
    }
    return results;
  }

  records(processor: RecordProcessor, context: Context): Promise<RecordColumn[][]> {
    const { limits } = this.work;
    return this.eachPart(async (file, write, part) => {
      const { store } = this.work.entry;
      const read = async (processing: Part['processing']) => {
        const { table, constants } = await openPart(file, { ...part, processing, store }, limits, {
          forProcessor: true,
        });
        return recordsOf(table, constants, limits);
      };
      const { columns, rows: own } = await read(part.processing);
      // An earlier processor's fields are handed over in the order that it stored them in, which ids depend on.
      const rows = part.processing?.layout
        ? (await read({ ...part.processing, layout: undefined })).rows
        : own;
      const writer = new RecordWriter(columns, limits, write);
      let number = 1;
      try {
        for await (const row of rows) {
          if (row) writer.given(row);
          writer.add(row && (await callRecord(processor, row, context)));
          number++;
        }
      } catch (error) {
        throw at(`row ${number}`, error);
      }
      return writer.end();
    });
  }

  /** Short texts, such as lines, are gathered into larger writes. */
  private async writing<T>(name: string, use: (write: Write) => Promise<T>): Promise<T> {
    const descriptor = openSync(join(this.folder, name), 'a');
    const put: Write = (piece) => {
      if ((this.bytesLeft -= Buffer.byteLength(piece)) < 0) {
        throw new Error(`it wrote more than ${this.work.outputBytes} bytes (processors.outputBytes)`);
      }
      if (piece.length > 0) writeFileSync(descriptor, piece);
    };
    let gathered = '';
    try {
      const result = await use((piece) => {
        if (typeof piece === 'string' && (gathered += piece).length < PIECE_BYTES) return;
        put(gathered);
        gathered = '';
        if (typeof piece !== 'string') put(piece);
      });
      put(gathered);
      return result;
    } finally {
      closeSync(descriptor);
    }
  }
}

export async function doWork(processor: Processor, work: FileWork, folder: string): Promise<WorkDone> {
  const job = new PartRunner(work, folder);
  let kept: boolean[] | undefined;
  let layouts: RecordColumn[][] | undefined;
  const attributes = await withContext(work, async (context) => {
    if (takesRecords(processor)) return void (layouts = await job.records(processor, context));
    kept = await job.eachPart(
      async (file, write) => !(await callContent(processor, () => contentOf(file), context, write)),
    );
  });
  if (kept?.every(Boolean)) return { attributes };
  const origins = await job.eachPart(async (file, write, { processing }, n) => {
    // An entry has one store, so a part that stays as it is joins the others there.
    if (kept?.[n]) for await (const piece of contentOf(file)) write(piece);
    return processing?.origin ?? sha256Of(file);
  });
  return { attributes, output: { records: !kept, origins, layouts } };
}
