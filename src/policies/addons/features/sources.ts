/** The ConfigMaps, Secrets and Flux sources that hold a profile's content. */
import * as E from 'fp-ts/lib/Either.js'
import {
  ConfigMap,
  compareText,
  type KubeObject,
  type ObjectOf,
  type ReadFailure,
  Secret,
  secretText,
} from '../../../entry/index.js'
import { hasAnnotation } from '../kinds/names.js'
import type { Pass } from './feature.js'
import { artifactOf, getFluxSource, isFluxKind } from './flux/artifact.js'
import { type Artifact, fluxFiles, type Rejected } from './flux/declarations.js'
import { attempt, ensure, orProblem, Problem, ReadProblem } from './problem.js'
import { namespaceOf, render, renderName } from './templates.js'

const SECRET_TYPE = 'addons.projectsveltos.io/cluster-profile'

export const KUSTOMIZE_ARCHIVE = 'kustomize.tar.gz'

export type SourceRef = { readonly kind: string; readonly namespace: string; readonly name: string }

export type Content = {
  /** Sorted by key. The same array for as long as the object's version is, so work on it can be remembered. */
  readonly files: readonly (readonly [key: string, text: string])[]
  readonly isTemplate: boolean
  readonly subresources?: string
}

export const describeSource = ({ kind, namespace, name }: SourceRef): string => `${kind} ${namespace}/${name}`

export const resolveSource = (
  pass: Pass,
  { kind, namespace, name }: { readonly kind: string; readonly namespace?: string; readonly name: string },
): SourceRef => ({ kind, namespace: namespaceOf(pass, namespace), name: renderName(pass, name) })

/** A path is quoted in status, so its template gets no `templateResourceRefs`, which may be Secrets. */
export const renderPath = (pass: Pass, path = ''): string =>
  path.includes('{{')
    ? render({ ...pass, spec: { ...pass.spec, templateResourceRefs: [] } }, path, `the path ${path}`, false)
    : path

class Missing extends Problem {}

/** Only a source that is known not to exist is passed over: one that cannot be read is still a problem. */
export function unlessMissing<Value>(optional: boolean | undefined, read: () => Value): Value | undefined {
  const result = attempt(read)
  if (E.isRight(result)) return result.right
  if (optional && result.left instanceof Missing) return undefined
  throw result.left
}

function existing<Piece>(source: SourceRef, piece: Piece | undefined): Piece {
  if (piece === undefined) throw new Missing(`${describeSource(source)} does not exist`, 'FailedNonRetriable')
  return piece
}

const readConfigMap = <Piece>({ view }: Pass, source: SourceRef, part: (map: ObjectOf<typeof ConfigMap>) => Piece) =>
  existing(source, orProblem(view.tryGet(ConfigMap, source, part)))

function readSecret<Piece>({ view }: Pass, source: SourceRef, part: (secret: ObjectOf<typeof Secret>) => Piece): Piece {
  const found = view.tryGet(Secret, source, (secret) => secret.type === SECRET_TYPE && { piece: part(secret) })
  const typed = existing(source, orProblem(found))
  if (!typed) throw new Problem(`${describeSource(source)} must have the type ${SECRET_TYPE}`)
  return typed.piece
}

const treatmentOf = (object: KubeObject): Omit<Content, 'files'> => ({
  isTemplate: hasAnnotation(object, 'projectsveltos.io/template'),
  subresources: object.metadata.annotations?.['projectsveltos.io/subresources'],
})

const fluxFacts = (object: KubeObject) => ({ artifact: artifactOf(object), treatment: treatmentOf(object) })

function readFlux({ view }: Pass, source: SourceRef) {
  const { artifact, treatment } = existing(source, getFluxSource(view, source, fluxFacts))
  if (!artifact) throw new Problem(`${describeSource(source)} has no artifact yet`)
  return { artifact, treatment }
}

/** What a loader made of a source, which `location` names. */
export function loadedFrom<Value extends object>(
  location: string,
  result: E.Either<ReadFailure, Value | Rejected>,
): Value {
  if (E.isLeft(result)) throw new ReadProblem(`${location}: ${result.left.message}`)
  if ('error' in result.right) throw new Problem(`${location}: ${result.right.error}`)
  return result.right
}

const filesByVersion = new WeakMap<KubeObject, Content['files']>()

function contentOf(object: KubeObject, data: object | undefined, textAt: (key: string) => string | undefined): Content {
  const files =
    filesByVersion.get(object) ??
    Object.keys(data ?? {})
      .sort(compareText)
      .map((key) => [key, textAt(key) ?? ''] as const)
  filesByVersion.set(object, files)
  return { files, ...treatmentOf(object) }
}

/** `binaryKey` is one that would be passed over. `kubectl create configmap` puts a file there if it is not UTF-8. */
const ofConfigMap = (map: ObjectOf<typeof ConfigMap>) => ({
  ...contentOf(map, map.data, (key) => map.data?.[key]),
  binaryKey: Object.keys(map.binaryData ?? {}).find((key) => key !== KUSTOMIZE_ARCHIVE),
})

function readConfigMapContent(pass: Pass, source: SourceRef): Content {
  const { binaryKey, ...content } = readConfigMap(pass, source, ofConfigMap)
  ensure(
    binaryKey === undefined,
    `${describeSource(source)} has ${binaryKey} in its binaryData. Save it as UTF-8, in data`,
  )
  return content
}

const ofSecret = (secret: ObjectOf<typeof Secret>) => contentOf(secret, secret.data, (key) => secretText(secret, key))

function readContent(pass: Pass, source: SourceRef, path?: string): Content {
  if (source.kind === 'Secret') return readSecret(pass, source, ofSecret)
  if (source.kind === 'ConfigMap') return readConfigMapContent(pass, source)
  const { artifact, treatment } = readFlux(pass, source)
  const loaded = pass.view.tryLoad(fluxFiles, { artifact, path: renderPath(pass, path) })
  return { files: loadedFrom(describeSource(source), loaded).files, ...treatment }
}

const NO_CONTENT: Content = { files: [], isTemplate: false }

/** Only a Flux source has paths. An optional source that does not exist has no files. */
export const readSource = (
  pass: Pass,
  source: SourceRef,
  { path, optional }: { readonly path?: string; readonly optional?: boolean } = {},
): Content => unlessMissing(optional, () => readContent(pass, source, path)) ?? NO_CONTENT

/** A Flux source's artifact, or else the binary value at `key`. */
export function readArchive(pass: Pass, source: SourceRef, key: string): Artifact | { readonly base64: string } {
  if (isFluxKind(source.kind)) return readFlux(pass, source).artifact
  const isSecret = source.kind === 'Secret'
  const base64 = isSecret
    ? readSecret(pass, source, ({ data }) => data?.[key] ?? '')
    : readConfigMap(pass, source, ({ binaryData }) => binaryData?.[key] ?? '')
  if (base64 === '')
    throw new Problem(`${describeSource(source)} has no ${key} in its ${isSecret ? 'data' : 'binaryData'}`)
  return { base64 }
}

export const templatesFirst = <Each extends Pick<Content, 'isTemplate'>>(sources: readonly Each[]): Each[] =>
  sources.toSorted((one, other) => Number(other.isTemplate) - Number(one.isTemplate))
