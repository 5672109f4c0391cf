import { readFileSync } from 'node:fs'

type Manifest = {
  readonly name: string
  readonly version: string
  readonly files: readonly string[]
  readonly exports: Readonly<Record<string, string | { readonly default: string }>>
  readonly peerDependencies: Readonly<Record<string, string>>
  readonly devDependencies: Readonly<Record<string, string>>
}

/** The folder that holds the code of the copy that is running. */
export const OWN_CODE = new URL('..', import.meta.url)

export const manifest: Manifest = JSON.parse(readFileSync(new URL('../package.json', OWN_CODE), 'utf8'))

export const userAgent = `${manifest.name}/${manifest.version}`
