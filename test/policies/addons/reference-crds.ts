import { readdirSync, readFileSync } from 'node:fs'
import { loadAll } from 'js-yaml'
import { referenceFile } from '../../support/requirements.js'

/** The CRDs of a release, `addons` or `addons-current`, whose file names contain `part`. */
export function referenceCrds(release, part) {
  const folder = referenceFile(`${release}/crds/`)
  return readdirSync(folder)
    .filter((file) => file.includes(part))
    .flatMap((file) => loadAll(readFileSync(folder + file, 'utf8')).filter(Boolean))
}

export const schemaOf = ({ spec }) => spec.versions.find(({ name }) => name === 'v1beta1').schema.openAPIV3Schema

/** The schema of each field at any depth, by a path such as `helmCharts.options.wait`. */
export const fieldsOf = (schema, parent = '') =>
  new Map(
    Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, inner]) => [
      [parent + name, inner],
      ...fieldsOf(inner, `${parent}${name}.`),
    ]),
  )
