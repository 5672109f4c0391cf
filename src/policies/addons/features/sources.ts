/** The ConfigMaps and Secrets that hold a profile's content. */
import { ConfigMap, compareText, type KubeObject, type ObjectOf, Secret, secretText } from '../../../index.js'
import { hasAnnotation } from '../kinds/names.js'
import type { Pass } from './feature.js'
import { orProblem, Problem } from './problem.js'
import { namespaceOf, renderName } from './templates.js'
import { unsupported } from './unsupported.js'

const SECRET_TYPE = 'addons.projectsveltos.io/cluster-profile'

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

const filesByVersion = new WeakMap<KubeObject, Content['files']>()

function contentOf(object: KubeObject, data: object | undefined, textAt: (key: string) => string | undefined): Content {
  const files =
    filesByVersion.get(object) ??
    Object.keys(data ?? {})
      .sort(compareText)
      .map((key) => [key, textAt(key) ?? ''] as const)
  filesByVersion.set(object, files)
  return {
    files,
    isTemplate: hasAnnotation(object, 'projectsveltos.io/template'),
    subresources: object.metadata.annotations?.['projectsveltos.io/subresources'],
  }
}

const ofConfigMap = (map: ObjectOf<typeof ConfigMap>) => contentOf(map, map.data, (key) => map.data?.[key])

const ofSecret = (secret: ObjectOf<typeof Secret>) =>
  secret.type === SECRET_TYPE ? contentOf(secret, secret.data, (key) => secretText(secret, key)) : 'wrong type'

export function readSource({ view }: Pass, source: SourceRef): Content {
  const { kind } = source
  if (kind !== 'ConfigMap' && kind !== 'Secret') throw unsupported(`A source of kind ${kind}`)
  const content =
    kind === 'Secret'
      ? orProblem(view.tryGet(Secret, source, ofSecret))
      : orProblem(view.tryGet(ConfigMap, source, ofConfigMap))
  if (content === undefined) throw new Problem(`${describeSource(source)} does not exist`, 'FailedNonRetriable')
  if (content === 'wrong type') throw new Problem(`${describeSource(source)} must have the type ${SECRET_TYPE}`)
  return content
}
