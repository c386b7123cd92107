import { ParquetIngestPlugin } from './plugin';

export const plugin = () => new ParquetIngestPlugin();
