import type { ReadOptions } from '../../../common/formats';
import { Problem } from '../../../common/problem';
import { flagOf } from '../../../common/wording';

/** A file that can be read in more than one way. `cause` is a sentence; `choices` ends one, as "to dmy or mdy". */
export class AmbiguousInput extends Problem {
  constructor(
    readonly option: keyof ReadOptions,
    cause: string,
    choices: string,
  ) {
    super('bad_source', `${cause} Set the option ${option} (${flagOf(option)}) ${choices}.`);
  }
}
