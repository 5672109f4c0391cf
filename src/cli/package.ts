import { createRequire } from 'node:module'

type Manifest = {
  readonly name: string
  readonly version: string
  readonly exports: Readonly<Record<string, string>>
}

/** The package.json of the copy that is running. */
export const manifest: Manifest = createRequire(import.meta.url)('../../package.json')
