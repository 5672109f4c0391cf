import { execFileSync } from 'node:child_process'
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const EC = 'ec -pkeyopt ec_paramgen_curve:P-256'

/** A key pair that can also sign others. Without an issuer it signs itself. */
export function issue(name: string, { issuer = undefined, names = '', algorithm = EC } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'reckon-pair-'))
  const flags = `req -x509 -newkey ${algorithm} -nodes -keyout key -out cert -subj /CN=${name}`.split(' ')
  if (names) flags.push('-addext', `subjectAltName=${names}`)
  if (issuer) {
    writeFileSync(join(folder, 'issuer'), issuer.cert + issuer.key)
    flags.push('-CA', 'issuer', '-CAkey', 'issuer')
  }
  execFileSync('openssl', flags, { cwd: folder, stdio: 'pipe' })
  const [cert, key] = ['cert', 'key'].map((file) => readFileSync(join(folder, file), 'utf8'))
  rmSync(folder, { recursive: true })
  return { cert, key }
}

/** A self-signed key pair for loopback, which is also its own CA. */
export const keyPair = (name: string, algorithm = EC) => issue(name, { names: 'IP:127.0.0.1', algorithm })

/** Puts a pair in a folder as the kubelet does for a Secret: by swapping one link. */
export function mountPair(folder: string, { cert, key }) {
  mkdirSync(folder, { recursive: true })
  const version = mkdtempSync(join(folder, '..version-'))
  symlinkSync(version, join(folder, '..next'))
  for (const [file, content] of Object.entries({ 'tls.crt': cert, 'tls.key': key })) {
    writeFileSync(join(version, file), content)
    if (!readdirSync(folder).includes(file)) symlinkSync(join('..data', file), join(folder, file))
  }
  renameSync(join(folder, '..next'), join(folder, '..data'))
}
