/** What `convert` and a flow's folder destinations can be asked to write, and what they report. */
import * as z from 'zod';
import { COMPRESSIONS, type OutputFormat } from './formats';
import type { Counts, FileReport } from './report';
import { bytesOf } from './units';
import type { Diagnostic } from './problem';

export const OUTPUT_FORMATS = Object.keys(COMPRESSIONS) as OutputFormat[];
export const IF_TAKEN = ['fail', 'replace', 'skip'] as const;

export const writeOptions = z.strictObject({
  /** Default: the format's first in `COMPRESSIONS`. */
  compression: z.enum([...new Set(Object.values(COMPRESSIONS).flat())]).optional(),
  /** Of ORC. */
  stripeSize: z
    .union([z.string(), z.number().transform(String)])
    .refine(
      (value) => bytesOf(value) >= bytesOf('1KB') && bytesOf(value) <= bytesOf('256MB'),
      'must be a size from 1KB to 256MB',
    )
    .optional(),
  /** Columns that become `key=value` folders above the file, outermost first. */
  partitionBy: z.array(z.string().min(1).max(200)).max(10).optional(),
});

export type WriteOptions = z.output<typeof writeOptions>;
export type Output = WriteOptions & { format: OutputFormat | 'original' };

/** The options that do not suit the format, each with the reason. */
export function outputFaults(output: Output) {
  const { format, compression, stripeSize, partitionBy = [] } = output;
  const faults: Array<[option: string, fault: string]> = [];
  const known: readonly string[] = format === 'original' ? [] : COMPRESSIONS[format];
  const needsFormat = 'needs a format other than original';
  if (compression && !known.includes(compression))
    faults.push([
      'compression',
      known.length > 0 ? `must be one of ${known.join(', ')} for ${format}` : needsFormat,
    ]);
  if (stripeSize && format !== 'orc') faults.push(['stripeSize', 'is only for orc']);
  if (partitionBy.length > 0 && format === 'original') faults.push(['partitionBy', needsFormat]);
  if (new Set(partitionBy).size < partitionBy.length) faults.push(['partitionBy', 'names a column twice']);
  return faults;
}

export interface Sizes {
  bytesBefore: number;
  bytesAfter: number;
}

export interface Written extends Sizes {
  /** With partitions, each has a file of this name in its own folder. */
  path: string;
  files: number;
  /** Unset for original bytes. */
  rows?: number;
}

/** One file or data set that was read. */
export interface Converted
  extends
    Pick<FileReport, 'path' | 'reason' | 'diagnostic' | 'notices' | 'suggestions' | 'notes' | 'reasons'>,
    Pick<Counts, 'rows' | 'filtered' | 'rejected'> {
  bytes: number;
  written: number;
}

/** What `convert --json` prints. Where a file has a `reason`, there is no output. */
export interface ConvertReport {
  files: Converted[];
  /** Names the files in folders and archives that were not taken. */
  passedOver?: Diagnostic;
  output?: Written;
}
