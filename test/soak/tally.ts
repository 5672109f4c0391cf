/** How often each thing has happened. */
export class Tally {
  readonly counts: Record<string, number> = {}

  add(name: string) {
    this.counts[name] = this.of(name) + 1
  }

  of(name: string) {
    return this.counts[name] ?? 0
  }
}
