/** How a handler fails. Both fields reach the reconciler, and so the status. */
export class HandlerError extends Error {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message)
  }
}
