import { readdirSync, readFileSync } from 'node:fs'
import { load } from 'js-yaml'
import { referenceFile } from '../../support/requirements.js'

const folder = (path) => referenceFile(`protection/crossplane/${path}`)

export const readReference = (path) => load(readFileSync(folder(path), 'utf8'))

export const referenceCrds = () =>
  ['usages', 'clusterusages'].map((plural) => readReference(`protection.crossplane.io_${plural}.yaml`))

/** `used`, `using` and `usage`, as far as the sample has them. */
export const readSample = (name) =>
  Object.fromEntries(
    readdirSync(folder(`samples/${name}`)).map((file) => [
      file.replace('.yaml', ''),
      readReference(`samples/${name}/${file}`),
    ]),
  )

export const VALID_SAMPLES = [
  'standalone-cluster/with-by',
  'standalone-cluster/with-reason',
  'standalone-namespaced/with-by',
  'standalone-namespaced/with-by-across-namespaces',
  'standalone-namespaced/with-reason',
]

export const INVALID_SAMPLES = ['ref', 'selector'].map(
  (how) => `standalone-namespaced/${how}-without-by-cross-namespace-invalid`,
)
