const DECIMAL = /^\d+$/

/** Within one resource type. Versions are integers of any size; one that is not can only be equal to itself. */
export function isAtLeast(version: string | undefined, wanted: string): boolean {
  if (version === wanted) return true
  if (version === undefined) return false
  const isLater = version.length === wanted.length ? version > wanted : version.length > wanted.length
  return isLater && DECIMAL.test(version) && DECIMAL.test(wanted)
}
