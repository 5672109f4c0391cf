import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { describe, test } from 'vitest'

/** A suite that needs something from outside the repository. Without it the suite skips, or fails in CI. */
export function describeUnless(missing: string | undefined, name: string, suite: () => void) {
  if (missing === undefined) {
    describe(name, suite)
    return
  }
  test(name, (context) => {
    if (process.env.CI) throw new Error(`CI may not skip: ${missing}`)
    console.warn(`Skipped "${name}": ${missing}`)
    context.skip(missing)
  })
}

/** The reference systems' CRDs and samples are read in place, from a folder beside the checkout. */
export const referenceFile = (path = '') => fileURLToPath(new URL(`../../../shared/public/${path}`, import.meta.url))

export const missingReferences = existsSync(referenceFile())
  ? undefined
  : "the reference systems' files are not in ../shared/public"

export const describeWithReferences = (name: string, suite: () => void) =>
  describeUnless(missingReferences, name, suite)
