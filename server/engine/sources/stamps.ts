/** A part's stamp is its file's, followed by a revision where a table's log changes the file's rows. */

export const withRevision = (stamp: string, revision?: string) =>
  revision ? `${stamp}\n${revision}` : stamp;

export const hasRevision = ({ stamp }: { stamp: string }) => stamp.includes('\n');

export const fileStampOf = ({ stamp }: { stamp: string }) => stamp.split('\n')[0];
