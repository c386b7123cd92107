/** What becomes of a flow that was exported from NiFi. */
import type { FlowForms } from './flows';

export interface NifiNote {
  /** `missing` was not carried over, and needs a decision. `changed` is done here in another way. */
  kind: 'missing' | 'changed';
  /** As NiFi names it. */
  component: string;
  message: string;
}

/** `yaml` starts with the notes, as comments. */
export interface NifiImport extends FlowForms {
  notes: NifiNote[];
}
