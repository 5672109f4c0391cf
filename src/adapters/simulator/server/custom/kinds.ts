/** The kinds that a CRD defines. */
import { compareText } from '../../../../effects/json.js'
import { kindId, type RawObject } from '../../../../effects/reference.js'
import type { Kind, Rules } from '../kind.js'
import { equalApartFrom, getOrAdd } from '../values.js'
import { type DefinitionSpec, type DefinitionVersion, specOf } from './definition.js'
import { shapeOfResource } from './schema.js'
import { validatorOf } from './validation.js'

type DefinedKind = Kind & { readonly served: boolean }

const stepsOf = (jsonPath: string): string[] => jsonPath.split('.').slice(1)

const changesGeneration = (object: RawObject, old: RawObject): boolean => !equalApartFrom('metadata', object, old)

function rulesOf({ schema, subresources, selectableFields = [] }: DefinitionVersion): Rules {
  const paths = subresources?.scale
  const scale = paths && {
    wanted: stepsOf(paths.specReplicasPath),
    actual: stepsOf(paths.statusReplicasPath),
    selector: paths.labelSelectorPath ? stepsOf(paths.labelSelectorPath) : undefined,
  }
  const validate = validatorOf(schema.openAPIV3Schema, scale)
  return {
    changesGeneration,
    validate,
    validateStatus: validate,
    scale,
    selectable: Object.fromEntries(selectableFields.map(({ jsonPath }) => [jsonPath.slice(1), jsonPath.slice(1)])),
    needsVersion: true,
  }
}

/** Kubernetes' order of preference: v2, v1, v1beta2, v1beta1, v1alpha1, then the rest by name. */
function compareVersions(left: DefinitionVersion, right: DefinitionVersion): number {
  const rank = ({ name }: DefinitionVersion) => {
    const [, major, stage, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(name) ?? []
    if (major === undefined) return 0
    return (stage === undefined ? 3 : stage === 'beta' ? 2 : 1) * 1e12 + Number(major) * 1e6 + Number(minor)
  }
  return rank(right) - rank(left) || compareText(left.name, right.name)
}

function compile({ group, names, scope, versions, conversion }: DefinitionSpec): DefinedKind[] {
  const ordered = versions.toSorted(compareVersions)
  const custom = {
    definition: `${names.plural}.${group}`,
    storage: () => kinds[ordered.findIndex(({ storage }) => storage)] as Kind,
    webhook: conversion.strategy === 'Webhook',
  }
  const kinds = ordered.map((version): DefinedKind => {
    const type = { apiVersion: `${group}/${version.name}`, kind: names.kind }
    const subresources = (['status', 'scale'] as const).filter((each) => version.subresources?.[each])
    const { plural, shortNames = [] } = names
    return {
      id: kindId(type),
      resource: { ...type, plural, namespaced: scope === 'Namespaced', shortNames, subresources },
      shape: shapeOfResource(version.schema.openAPIV3Schema),
      blank: { ...type, metadata: {} } as RawObject,
      rules: rulesOf(version),
      hasStatus: subresources.includes('status'),
      custom,
      served: version.served,
    }
  })
  return kinds
}

const compiled = new WeakMap<DefinitionSpec, readonly DefinedKind[]>()

export function kindsDefinedBy(definition: RawObject): readonly DefinedKind[] {
  const spec = specOf(definition)
  return getOrAdd(compiled, spec, () => compile(spec))
}
