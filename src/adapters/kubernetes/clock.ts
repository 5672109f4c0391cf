/** How fast time passes while it is ahead of the wall clock. */
const SLOWED = 0.5

/**
 * The wall clock, except that it never goes back. After a step back it runs at half speed until the wall clock has
 * caught up: standing still would stall every retry, and full speed would leave it wrong for ever.
 */
export class Clock {
  private time = Date.now()
  private readAt = performance.now()

  now(): number {
    const wall = Date.now()
    const readAt = performance.now()
    this.time = Math.max(wall, this.time + (readAt - this.readAt) * SLOWED)
    this.readAt = readAt
    return Math.floor(this.time)
  }

  /** In real milliseconds. */
  timeUntil(deadline: number): number {
    const left = deadline - this.now()
    return Math.min(left / SLOWED, Math.max(left, deadline - Date.now()))
  }
}
