import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { readObjects } from '../../src/cli/input/objects.js'

/** A folder outside any project, which goes when the test ends. */
export function folderWith(files: Record<string, string | Uint8Array>) {
  const folder = mkdtempSync(join(tmpdir(), 'reckon-cli-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content)
  }
  return folder
}

/** Reads one file, whose name in places, warnings and errors is `in`. */
export async function read(content: string | Uint8Array) {
  const folder = folderWith({ in: content })
  const short = (text: string) => text.replace(join(folder, 'in'), 'in')
  const warnings: string[] = []
  const found = await readObjects({ filename: [join(folder, 'in')] }, (message) => warnings.push(short(message))).catch(
    (error) => Promise.reject(new Error(short(error.message))),
  )
  return { objects: found.map(({ object }) => object), places: found.map(({ place }) => short(place)), warnings }
}

export const HEAD = 'apiVersion: example.dev/v1\nkind: Thing\nmetadata: {name: a}\n'

export const thing = (fields = {}) => ({
  apiVersion: 'example.dev/v1',
  kind: 'Thing',
  metadata: { name: 'a' },
  ...fields,
})

export const note = (name: string, spec = {}, metadata = {}) =>
  thing({ kind: 'Note', metadata: { name, ...metadata }, spec })

export const secret = {
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: {
    name: 'db',
    annotations: { 'kubectl.kubernetes.io/last-applied-configuration': '{"stringData":{"password":"hunter2"}}' },
  },
  stringData: { password: 'hunter2' },
}
