/**
 * The CRDs that an install of a chart would bring: those in the `crds` folders of the chart and of the subcharts that its
 * values enable. Only `helm template` knows which those are. It is given the chart without its templates, since a
 * template may need a cluster, or the very CRDs that are not there yet.
 */
import { posix } from 'node:path'
import type { RawObject } from '../../effects/reference.js'
import { unpack } from '../flux/tree.js'
import { objectsIn } from './objects.js'
import type { Workspace } from './program.js'

const FOLDER = 'definitions'
const DEEPEST = 10

const NEEDED = /^(charts\/[^/]+\/)*(Chart\.yaml|requirements\.yaml|values\.yaml|crds\/.+)$/
const PACKED_SUBCHART = /^(charts\/[^/]+\/)*charts\/[^/]+\.tgz$/

async function writeWithoutTemplates(
  workspace: Workspace,
  archive: Uint8Array,
  folder: string,
  depth: number,
): Promise<void> {
  if (depth > DEEPEST) throw new Error(`The chart's subcharts are nested more than ${DEEPEST} deep.`)
  for (const [packed, bytes] of await unpack(Buffer.from(archive))) {
    // All of an archive lies in one folder, which is named after its chart.
    const path = packed.slice(packed.indexOf('/') + 1)
    const target = posix.join(folder, path)
    if (PACKED_SUBCHART.test(path))
      await writeWithoutTemplates(workspace, bytes, target.slice(0, -'.tgz'.length), depth + 1)
    // The upgrade itself checks the chart against the cluster's version, which `helm template` does not know.
    else if (path === 'Chart.yaml') await workspace.write(target, bytes.toString().replace(/^kubeVersion:.*$/m, ''))
    else if (NEEDED.test(path)) await workspace.write(target, bytes)
  }
}

/** `valueFiles` are in the workspace, the weakest first. */
export async function definitionsOf(
  workspace: Workspace,
  archive: Uint8Array,
  valueFiles: readonly string[],
): Promise<RawObject[]> {
  await writeWithoutTemplates(workspace, archive, FOLDER, 0)
  const flags = valueFiles.map((file) => `--values=${file}`)
  return objectsIn(await workspace.run(['template', '--include-crds', ...flags, `./${FOLDER}`]), 'crds')
}
