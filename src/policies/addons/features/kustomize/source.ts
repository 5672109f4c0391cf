/** The feature behind `kustomizationRefs`. */

import * as E from 'fp-ts/lib/Either.js'
import { isJsonObject, type JsonObject, stringifyJson } from '../../../../entry/index.js'
import type { KustomizationRef } from '../../kinds/spec.js'
import { unlessEmpty } from '../../maps.js'
import type { Pass } from '../feature.js'
import type { ObjectSource } from '../objects/source.js'
import { asManifest, type Manifest, type Wanted } from '../objects/wanted.js'
import { Problem } from '../problem.js'
import {
  describeSource,
  KUSTOMIZE_ARCHIVE,
  loadedFrom,
  readArchive,
  renderPath,
  resolveSource,
  type SourceRef,
  unlessMissing,
} from '../sources.js'
import { kustomizeBuild } from './declarations.js'
import { substitute, valuesOf } from './values.js'

/** An object with no template is the same for the whole fleet, so it is checked and hashed once per namespace. */
const finished = new WeakMap<JsonObject, { readonly hasBraces: boolean; readonly byNamespace: Map<string, Manifest> }>()

type BuildKey = Parameters<typeof kustomizeBuild.cacheKey>[0]

function build(pass: Pass, source: SourceRef, key: BuildKey, location: string): readonly JsonObject[] {
  const built = pass.view.tryLoad(kustomizeBuild, key)
  if (source.kind === 'Secret' && E.isRight(built) && 'error' in built.right) {
    throw new Problem(`${location} does not build. The reason is withheld, since it could quote the Secret`)
  }
  return loadedFrom(location, built).objects
}

/** Sets the namespace. It is removed again later if the kind is cluster-scoped. */
const inNamespace = (object: JsonObject, namespace: string): JsonObject =>
  namespace && isJsonObject(object.metadata) ? { ...object, metadata: { ...object.metadata, namespace } } : object

function wantedBy(pass: Pass, reference: KustomizationRef): Wanted[] {
  const { targetNamespace = '' } = reference
  const source = resolveSource(pass, reference)
  const archive = unlessMissing(reference.optional, () => readArchive(pass, source, KUSTOMIZE_ARCHIVE))
  if (archive === undefined) return []
  const components = unlessEmpty(reference.components?.map((component) => renderPath(pass, component)))
  const path = renderPath(pass, reference.path)
  const location = `${describeSource(source)}${path && `, path ${path}`}`
  const objects = build(pass, source, { archive, path, ...(components && { components }) }, location)
  const values = valuesOf(pass, reference)
  const secret = source.kind === 'Secret' || values?.secret === true

  function manifestOf(object: JsonObject): Manifest {
    const known = finished.get(object) ?? { hasBraces: stringifyJson(object).includes('{{'), byNamespace: new Map() }
    finished.set(object, known)
    if (values && known.hasBraces) {
      return asManifest(
        inNamespace(substitute(object, { data: values.data, secret }, location), targetNamespace),
        location,
      )
    }
    const manifest =
      known.byNamespace.get(targetNamespace) ?? asManifest(inNamespace(object, targetNamespace), location)
    known.byNamespace.set(targetNamespace, manifest)
    return manifest
  }
  return objects.map((object) => ({ source, secret, withStatus: false, ...manifestOf(object) }))
}

export const kustomizationRefs: ObjectSource<KustomizationRef> = {
  id: 'Kustomize',
  reportField: 'kustomizeResourceReports',
  reads: [kustomizeBuild],
  references: (spec) => spec.kustomizationRefs ?? [],
  render: wantedBy,
}
