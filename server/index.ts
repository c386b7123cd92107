import { config as settings } from '../common/config';
import { parse } from '../common/parse';
import { messageOf } from '../common/problem';
import type { GuardedConfig, InitializerContext } from './dashboards';
import { ParquetIngestPlugin } from './plugin';

function settingsOf(value: unknown) {
  try {
    return parse(settings, value ?? {});
  } catch (error) {
    throw new Error(`Wrong settings under parquet_ingest: ${messageOf(error)}`);
  }
}

/**
 * Dashboards writes what this returns into every page, as JSON, whatever `exposeToBrowser` says. A function has
 * no JSON, so the settings and their secrets stay on the server.
 */
function validate(value: unknown): GuardedConfig {
  const checked = settingsOf(value);
  return { enabled: checked.enabled, reveal: () => checked };
}

export const config = { schema: { __isOsdConfigSchemaType: true, validate } };

export function plugin(context: InitializerContext): ParquetIngestPlugin {
  return new ParquetIngestPlugin(context);
}
