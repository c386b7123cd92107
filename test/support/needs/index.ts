import type { prerequisites } from './prerequisites';

/**
 * Sets up what some tests need. If it cannot be had, this `describe` and `test` skip, `met` is false, and the run ends
 * by saying why. A file that needs something throughout names it in a comment at its top: `@needs s3 sftp`.
 */
export function needs(...names: (keyof typeof prerequisites)[]) {
  const met: boolean = globalThis.hasPrerequisites(names);
  if (met) return { met, describe, test };
  return {
    met,
    describe: describe.skip,
    test: Object.assign(test.skip, { concurrent: test.concurrent.skip }),
  };
}
