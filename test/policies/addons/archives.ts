import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { gzipSync } from 'node:zlib'
import { Header } from 'tar'
import { afterAll, beforeAll } from 'vitest'
import { at } from './support.js'

const BLOCK = 512

/** A file is its text, its bytes, an object to write as JSON, or `{ type, linkpath }`. */
export function tarOf(files) {
  const blocks = Object.entries(files).flatMap(([path, content]) => {
    const link = content.linkpath ? content : undefined
    const isData = typeof content === 'string' || Buffer.isBuffer(content)
    const bytes = Buffer.from(link ? '' : isData ? content : JSON.stringify(content))
    const header = Buffer.alloc(BLOCK)
    new Header({ path, type: 'File', mode: 0o644, size: bytes.length, mtime: new Date(0), ...link }).encode(header)
    return [header, bytes, Buffer.alloc(-bytes.length & (BLOCK - 1))]
  })
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK)]))
}

export const treeIn = (place, files) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: at(place),
  binaryData: { 'kustomize.tar.gz': tarOf(files).toString('base64') },
})

export const FLUX = 'source.toolkit.fluxcd.io'

export const fluxSource = (place, artifact, { kind = 'GitRepository', version = 'v1', metadata = {} } = {}) => ({
  apiVersion: `${FLUX}/${version}`,
  kind,
  metadata: { ...at(place), ...metadata },
  spec: {},
  status: { artifact },
})

/** Stands in for source-controller's file server, on loopback. */
export function useArtifacts() {
  const stored = new Map()
  const requests: string[] = []
  const server = createServer(({ url }, response) => {
    requests.push(url)
    const found = stored.get(url)
    if (typeof found === 'function') found(response)
    else response.writeHead(found ? 200 : 404).end(found)
  })
  beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'))
  afterAll(() => {
    server.close()
    server.closeAllConnections()
  })
  const urlOf = (path) => `http://127.0.0.1:${server.address().port}${path}`
  return {
    requests,
    urlOf,
    /** Puts other bytes, a way to answer, or nothing, at an artifact's address. */
    replace: ({ url }, answer) => stored.set(new URL(url).pathname, answer),
    publish(files) {
      const bytes = tarOf(files)
      const revision = `main@sha1:${stored.size}`
      const path = `/gitrepository/${stored.size}.tar.gz`
      stored.set(path, bytes)
      const digest = `sha256:${createHash('sha256').update(bytes).digest('hex')}`
      return { url: urlOf(path), digest, revision }
    },
  }
}
