import { join } from 'node:path'
import { readRecording, replayRun } from 'kube-reckon/replay'
import { simulate } from 'kube-reckon/simulator'
import { Recorder } from '../../src/adapters/recording/recorder.js'
import { readObjects } from '../../src/cli/input/objects.js'
import { folderWith } from '../cli/support.js'

export const newFile = () => join(folderWith({}), 'runs.jsonl')

/** The examples leave the namespace to the command. */
export const objectsIn = async (...filename) =>
  (await readObjects({ filename }, () => {})).map(({ object }) => ({
    ...object,
    metadata: { namespace: 'default', ...object.metadata },
  }))

export async function writeSteps(steps, { file = newFile(), maxBytes = undefined, limits = undefined } = {}) {
  const recorder = await Recorder.open({ file, maxBytes }, { operator: 'test', limits }, (message) => {
    throw new Error(message)
  })
  for (const step of steps) recorder.record(step)
  recorder.close()
  return file
}

/** Records a simulated run, in which `act` follows the first settling. */
export function record(operator, objects, { act = (_cluster) => {}, now = undefined, ...options } = {}) {
  const cluster = simulate(operator, objects, {
    now,
    strict: false,
    settings: { traces: true, limits: options.limits },
  })
  cluster.settle()
  act(cluster)
  cluster.settle()
  return writeSteps(cluster.steps, options)
}

export async function runsIn(file, warn = undefined) {
  const runs = []
  for await (const run of readRecording(file, warn)) runs.push(run)
  return runs
}

/** `same`, `different`, or why it is not replayable, for each run. */
export const verdicts = async (operator, file) =>
  (await runsIn(file)).map((run) => replayRun(operator, run)).map(({ type, reason }) => reason ?? type)
