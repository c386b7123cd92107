import type { Data } from 'apache-arrow';
import type { Limits } from '../../../../common/limits';
import type { Constant } from '../../columns/schema';

/** One column as edits leave it, and where its values come from. */
export interface View extends Constant {
  /** Its place among its siblings in the file. Unset for a constant. */
  position?: number;
  /** Of a struct, also where it sits in lists. They take the place of those in `type`. */
  members?: View[];
  dropsEmpty?: boolean;
  /** Set where its values are computed from those that it had. */
  derived?: { from: View; map(data: Data, projection: Projection): Data };
}

export interface Projection {
  limits: Limits;
  /** Rejects the row of a value that lies in no list. */
  refuse?(index: number, reason: string): void;
}
