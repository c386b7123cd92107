/** Starts a host of the routes and the panel, with folders and a ledger of its own. */
import { scratchFolder } from '../../scripts/lib/cache';
import { startStandalone } from '../../scripts/servers/standalone';
import { OPENSEARCH_URL, systemIndexName } from './opensearch';
import type { SecuredNode } from './secured_node';

interface HostOptions {
  roots?: Record<string, string | object>;
  opensearchUrl?: string;
  /** In place of `opensearchUrl`. The host then has the stock ledger index and, in Dashboards, the stock user. */
  secured?: SecuredNode;
  /** What goes under `parquet_ingest`, nested. */
  settings?: { ledgerIndex?: string; uploads?: object; flows?: object; [name: string]: unknown };
  /** Only for `serve`: another command line. */
  program?: string[];
  /** Only for Dashboards: its own settings, and what its keystore holds. */
  hostSettings?: object;
  secrets?: Record<string, string>;
}

export interface RunningHost {
  /** Ends in `/api/parquet_ingest`. */
  apiUrl: string;
  panelUrl: string;
  /** Of Dashboards itself, base path included. */
  url?: string;
  /** Unset if it is the default. */
  ledger?: string;
  /** The end of what the host has printed. */
  log(): string;
  stop(): Promise<void>;
  kill(): Promise<void>;
  /** Also after a stop or a kill. The address, the ledger and the uploads stay. */
  restart(): Promise<void>;
}

export const host = (name: string, launch) => ({
  name,
  async start({
    roots = {},
    secured,
    opensearchUrl = secured?.url ?? OPENSEARCH_URL,
    settings: given,
    ...rest
  }: HostOptions = {}): Promise<RunningHost> {
    const uploads = { directory: scratchFolder('uploads'), ...given?.uploads };
    const flows = { directory: scratchFolder('inbox'), ...given?.flows };
    const settings = {
      roots,
      ledgerIndex: secured ? undefined : systemIndexName(),
      ...given,
      uploads,
      flows,
    };
    return {
      ...(await launch({ opensearchUrl, ca: secured?.ca, settings, ...rest })),
      ledger: settings.ledgerIndex,
    };
  },
});

export const standalone = host('standalone', startStandalone);
