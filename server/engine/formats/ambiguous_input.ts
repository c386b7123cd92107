import { Problem, type Remedy } from '../../../common/problem';

/** A file that can be read in more than one way. Each remedy is one of those ways. */
export class AmbiguousInput extends Problem {
  constructor(message: string, remedies: Remedy[]) {
    super('bad_source', { code: 'ambiguous_input', message, remedies });
  }
}
