/** A fault of the template or its data. Whoever knows the line adds it on the way up. */
export class TemplateError extends Error {
  constructor(
    message: string,
    public line?: number,
  ) {
    super(message)
  }
}

export function refuse(message: string, line?: number): never {
  throw new TemplateError(message, line)
}
