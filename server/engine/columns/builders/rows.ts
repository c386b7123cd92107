/** Gathers rows into batches of a few megabytes. */
import type { Limits } from '../../../../common/limits';
import { BadRow } from '../bad_row';
import type { Batch, RefusedRow } from '../batch';
import type { StructBuilder } from './containers';

const BATCH_BYTES = 4 * 1024 * 1024;

export class Rows {
  private refused: RefusedRow[] = [];
  private batchBytes = 0;
  private rowBytes = 0;

  constructor(
    private readonly builder: StructBuilder,
    private readonly limits: Limits,
  ) {}

  get length(): number {
    return this.builder.length;
  }

  get full(): boolean {
    return this.batchBytes >= BATCH_BYTES;
  }

  /** Counts towards `rowBytes`. Call it before adding to a list: one byte of a file can mean a null struct of thousands of members. */
  weigh(bytes: number): void {
    const { rowBytes } = this.limits;
    if ((this.rowBytes += bytes) > rowBytes) throw new BadRow(`It takes over ${rowBytes} bytes (rowBytes)`);
  }

  /** Ends a row that took this much of the file. */
  close(fileBytes: number): void {
    this.builder.close();
    this.batchBytes += this.builder.slotBytes + this.rowBytes + fileBytes;
    this.rowBytes = 0;
  }

  /** Puts nulls in the place of the row that was begun. */
  refuse(refusal: Omit<RefusedRow, 'offset'>): void {
    this.builder.truncate(this.length);
    this.refused.push({ offset: this.length, ...refusal });
    this.rowBytes = 0;
    this.close(refusal.reason.length + (refusal.text?.length ?? 0));
  }

  finish(): Batch {
    const { refused } = this;
    this.refused = [];
    this.batchBytes = 0;
    return Object.assign(this.builder.finishBatch(), refused.length > 0 && { refused });
  }
}
