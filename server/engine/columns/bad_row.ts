/** Thrown to reject the row being built or written. It is not an Error, because a stack trace for each bad row costs too much. */
export class BadRow {
  constructor(readonly reason: string) {}
}
