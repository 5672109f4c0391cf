const NEWLINE = 0x0a

/** Cuts a stream into lines before decoding them, so that a character split between chunks stays whole. */
export class LineSplitter {
  readonly #longest: number
  #held: Buffer[] = []
  #heldBytes = 0

  constructor(longestBytes: number) {
    this.#longest = longestBytes
  }

  /** The lines that `chunk` completes, or nothing once a line is too long. */
  push(chunk: Buffer): string[] | undefined {
    const lines: string[] = []
    let start = 0
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      if (this.#heldBytes + end - start > this.#longest) return undefined
      lines.push(this.#heldBytes === 0 ? chunk.toString('utf8', start, end) : this.#release(chunk.subarray(start, end)))
      start = end + 1
    }
    if (start < chunk.length) {
      this.#held.push(chunk.subarray(start))
      this.#heldBytes += chunk.length - start
    }
    return this.#heldBytes > this.#longest ? undefined : lines
  }

  #release(tail: Buffer): string {
    const line = Buffer.concat([...this.#held, tail]).toString()
    this.#held = []
    this.#heldBytes = 0
    return line
  }
}
