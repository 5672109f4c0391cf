const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu

/** One line that cannot move a terminal's cursor, change its colours or reverse the text around it. */
export const printable = (text: string): string => text.replace(/[\t\r\n]+ */g, ' ').replace(UNPRINTABLE, '')

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

export const toJsonText = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`

/** Writes a result to stdout, and resolves once it has been taken. */
export const print = (text: string): Promise<void> =>
  new Promise((resolve) => process.stdout.write(text, () => resolve()))

export function warn(message: string): void {
  process.stderr.write(`warning: ${printable(message)}\n`)
}

/** Every failure of a command ends here. `RECKON_DEBUG` adds the stack. */
export function reportError(error: unknown): void {
  process.stderr.write(`error: ${printable(messageOf(error))}\n`)
  if (process.env.RECKON_DEBUG && error instanceof Error) process.stderr.write(`${error.stack}\n`)
  process.exitCode = 1
}

/** A reader such as `head` that has seen enough is no failure. Any other fault, such as a full disk, is one. */
export function exitQuietlyOnClosedPipe(): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') reportError(`Cannot write the output: ${error.message}`)
    process.exit()
  })
  process.stderr.on('error', () => {})
}
