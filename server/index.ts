import { config as settings } from '../common/config';
import { parse } from '../common/parse';
import type { InitializerContext } from './dashboards';
import { ParquetIngestPlugin } from './plugin';

export const config = {
  schema: { __isOsdConfigSchemaType: true, validate: (value: unknown) => parse(settings, value ?? {}) },
};

export function plugin(context: InitializerContext): ParquetIngestPlugin {
  return new ParquetIngestPlugin(context);
}
