import { inProject } from '../../scripts/lib/project';
import { needs } from './needs';

/** The folders of files that have their expected documents beside them. */
export const CASE_FOLDERS = [
  inProject('test/fixtures/cases'),
  ...(needs('shared').met ? [inProject('../shared/parquet-testing')] : []),
];
