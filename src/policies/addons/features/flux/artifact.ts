/** Flux's sources. Their CRDs may be installed at any time, or never. */
import { isJsonObject, type KubeObject, rawOf, untypedKind, type View } from '../../../../index.js'
import { orProblem } from '../problem.js'
import type { Artifact } from './declarations.js'

/** Older releases of Flux serve OCIRepository and Bucket only as the second, and newer ones only as the first. */
const VERSIONS = ['v1', 'v1beta2']

export const isFluxKind = (kind: string): boolean => ['GitRepository', 'OCIRepository', 'Bucket'].includes(kind)

export function artifactOf(source: KubeObject): Artifact | undefined {
  const { status } = rawOf(source)
  const { url, digest } = isJsonObject(status) && isJsonObject(status.artifact) ? status.artifact : {}
  return typeof url === 'string' && typeof digest === 'string' ? { url, digest } : undefined
}

export function getFluxSource<Piece>(
  view: View,
  source: { readonly kind: string; readonly namespace: string; readonly name: string },
  part: (object: KubeObject) => Piece,
): Piece | undefined {
  for (const version of VERSIONS) {
    const kind = untypedKind({ apiVersion: `source.toolkit.fluxcd.io/${version}`, kind: source.kind })
    const found = orProblem(view.tryGet(kind, source, part))
    if (found !== undefined) return found
  }
  return undefined
}
