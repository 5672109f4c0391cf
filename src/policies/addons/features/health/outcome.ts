/** What a check's script or rules make of one object. `steps` counts the work that this took. */
export type Outcome = {
  readonly type: 'healthy' | 'unhealthy' | 'error'
  readonly message: string
  readonly steps: number
}
