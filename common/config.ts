/** The settings of a host: `parquet_ingest.*` in Dashboards, `--config` on the command line. */
import * as z from 'zod';
import { limits } from './limits';
import { processorsConfig } from './processors';
import { root, secret } from './roots';
import { MB } from './units';

const count = z.number().int().positive();

export const config = z.strictObject({
  enabled: z.boolean().default(true),
  /** Folders that files may come from, here or on a server, by name. */
  roots: z.record(z.string().min(1), root).default({}),
  /** The roots, by name, in which flows may write, move and delete. All others are only read. */
  writableRoots: z.array(z.string()).default([]),
  allowedRoles: z.array(z.string()).default(['all_access']),
  ledgerIndex: z
    .string()
    .regex(/^[a-z0-9.][a-z0-9._-]*$/, 'must be an index name')
    .default('.parquet_ingest'),
  /** How long the history of runs is kept. What prevents duplicates is kept for good. */
  retentionDays: z.number().positive().default(365),
  /** Runs at once, each with a thread of its own. Others queue. */
  runs: count.default(2),
  /** Runs and conversions take more threads until this many are at work. Default: by the number of cores. */
  threads: count.optional(),
  uploads: z
    .strictObject({
      directory: z.string().optional(),
      quotaBytes: count.default(20 * 1024 * MB),
      keepHours: z.number().positive().default(72),
    })
    .prefault({}),
  flows: z
    .strictObject({
      /** Where posted files wait. */
      directory: z.string().optional(),
      /** The address that alerts are posted to. */
      webhook: secret.optional(),
      /** Whom a server's flows write as, where the cluster has the security plugin. */
      serviceAccount: z.strictObject({ username: z.string().min(1), password: z.string() }).optional(),
    })
    .prefault({}),
  bulk: z
    .strictObject({
      /** Smaller requests cost the cluster more, and larger ones save it nothing. */
      bytes: count.default(4 * MB),
      bytesInFlight: count.default(64 * MB),
      concurrency: count.default(16),
      timeoutSeconds: z.number().positive().default(120),
      /** How long a cluster may stay busy or away before the run pauses. */
      patienceSeconds: z.number().positive().default(900),
    })
    .prefault({}),
  processors: processorsConfig.prefault({}),
  limits: limits.prefault({}),
});

export type Config = z.infer<typeof config>;
