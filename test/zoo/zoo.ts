import { CheckFailure, check } from 'kube-reckon/testing'
import { c2, c3, c4, c12 } from './crashes.js'
import { c13, c15, c16, c17 } from './ownership.js'
import { c1, c5, c6 } from './stale-caches.js'
import { c7, c8, c9, c10, c11, c18, c19, c20Clash, c20Overflow } from './writes.js'

const SETTLES = 'the operator settles once faults stop'
const QUIET = 'a settled operator stays quiet'

/** `suite(true)` is the corrected twin. Without `breaks`, the bug must break the suite's own one property. */
export const zoo = [
  { name: 'C1 extra Pods', suite: c1 },
  { name: 'C2 created twice outside', suite: c2 },
  { name: 'C3 trigger lost in a crash', suite: c3 },
  { name: 'C4 missed terminating Pod', suite: c4 },
  { name: "C5 namesake's disk deleted", suite: c5 },
  { name: 'C6 stale scale-down', suite: c6 },
  { name: 'C7 time stamped on each run', suite: c7, breaks: QUIET },
  { name: 'C8 compared with defaults', suite: c8, breaks: QUIET },
  { name: 'C9 autoscaler overruled', suite: c9 },
  { name: 'C10 dropped label stays', suite: c10, breaks: 'the end state does not depend on the route' },
  { name: 'C11 fix waits for Ready', suite: c11 },
  { name: 'C12 finalizer stored too late', suite: c12 },
  { name: 'C13 cleanup needs a Secret', suite: c13, breaks: 'every deletion finishes' },
  { name: 'C15 child made during deletion', suite: c15, breaks: SETTLES },
  { name: 'C16 owner in another namespace', suite: c16, breaks: SETTLES },
  // When the two sets of ports cannot be merged, the takeover is tried but refused for ever.
  { name: "C17 stranger's Service taken", suite: c17, orBreaks: SETTLES },
  { name: 'C18 Ready from an old status', suite: c18 },
  { name: 'C19 no requeue', suite: c19, breaks: QUIET },
  { name: 'C20 child name too long', suite: c20Overflow, breaks: SETTLES },
  { name: 'C20 child names clash', suite: c20Clash },
]

/** What the checker finds with its default budget, if anything. */
export function findingOf(suite) {
  try {
    check({ ...suite, log() {} })
    return undefined
  } catch (error) {
    if (error instanceof CheckFailure) return error.finding
    throw error
  }
}

/** Checks a bug on the seeds from 1. The time is that of finding and shrinking, in milliseconds. */
export function measure({ suite, breaks, orBreaks }, seeds) {
  const buggy = suite(false)
  const expected = breaks ?? Object.keys({ ...buggy.always, ...buggy.eventually })[0]
  const runs = Array.from({ length: seeds }, (_none, at) => {
    const began = performance.now()
    const finding = findingOf({ ...buggy, seed: at + 1 })
    return { finding, time: performance.now() - began }
  })
  const caught = runs.filter(({ finding }) => finding && [expected, orBreaks].includes(finding.property))
  return {
    caught: caught.length,
    mostSteps: Math.max(...caught.map(({ finding }) => finding.steps.length)),
    medianTime: runs.map(({ time }) => time).sort((one, other) => one - other)[seeds >> 1],
  }
}
