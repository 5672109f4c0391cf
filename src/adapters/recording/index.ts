export { readRecording } from './read.js'
export { reconcileRecorded, replayRun } from './replay.js'
export type { Decision, RecordedRun, Replayed, RunInputs } from './types.js'
