/** The feature behind `kustomizationRefs`. */
import * as E from 'fp-ts/lib/Either.js'
import { digestOf, isJsonObject, type JsonObject } from '../../../../index.js'
import type { KustomizationRef } from '../../kinds/spec.js'
import type { Pass } from '../feature.js'
import type { ObjectSource } from '../objects/source.js'
import { asManifest, type Manifest, type Wanted } from '../objects/wanted.js'
import { Problem } from '../problem.js'
import { describeSource, loadedFrom, readArchive, renderPath, resolveSource, type SourceRef } from '../sources.js'
import { kustomizeBuild } from './declarations.js'
import { substitute, valuesOf } from './values.js'

/** For each build, its last manifests and what they were made with. Most of a fleet has the same. */
const finished = new WeakMap<readonly JsonObject[], { readonly inputs: string; readonly manifests: Manifest[] }>()

function build(pass: Pass, source: SourceRef, path: string, place: string): readonly JsonObject[] {
  const built = pass.view.tryLoad(kustomizeBuild, { archive: readArchive(pass, source, 'kustomize.tar.gz'), path })
  if (source.kind === 'Secret' && E.isRight(built) && 'error' in built.right) {
    throw new Problem(`${place} does not build. The reason is withheld, since it could quote the Secret`)
  }
  return loadedFrom(place, built).objects
}

/** An object that turns out to be cluster-scoped loses it again. */
const inNamespace = (object: JsonObject, namespace: string | undefined): JsonObject =>
  namespace && isJsonObject(object.metadata) ? { ...object, metadata: { ...object.metadata, namespace } } : object

function wantedBy(pass: Pass, reference: KustomizationRef): Wanted[] {
  const { targetNamespace } = reference
  const source = resolveSource(pass, reference)
  const path = renderPath(pass, reference.path)
  const place = `${describeSource(source)}${path && `, path ${path}`}`
  const objects = build(pass, source, path, place)
  const values = valuesOf(pass, reference)
  const secret = source.kind === 'Secret' || values?.secret === true

  const inputs = digestOf({ targetNamespace, values: values?.data })
  const last = finished.get(objects)
  const manifests =
    last?.inputs === inputs
      ? last.manifests
      : objects
          .map((object) => (values ? substitute(object, { data: values.data, secret }, place) : object))
          .map((object) => asManifest(inNamespace(object, targetNamespace), place))
  finished.set(objects, { inputs, manifests })
  return manifests.map((manifest) => ({ source, secret, withStatus: false, ...manifest }))
}

export const kustomizationRefs: ObjectSource<KustomizationRef> = {
  id: 'Kustomize',
  reportField: 'kustomizeResourceReports',
  reads: [kustomizeBuild],
  references: (spec) => spec.kustomizationRefs ?? [],
  render: wantedBy,
}
