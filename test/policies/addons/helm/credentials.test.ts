import * as E from 'fp-ts/lib/Either.js'
import { expect, test } from 'vitest'
import { runAtOnce } from '../../../../src/adapters/addons/script.js'
import { accessTo } from '../../../../src/adapters/helm/credentials.js'

function loginFrom(texts, { repository = 'oci://registry.example.com/charts', key = undefined } = {}) {
  const data = Object.fromEntries(
    Object.entries(texts).map(([name, text]) => [name, Buffer.from(text).toString('base64')]),
  )
  const chart = { repository, name: 'site', version: '1', credentials: { namespace: 'north', name: 'login', key } }
  return runAtOnce(accessTo(chart), { request: () => E.right({ code: 200, body: { data } }) }).login
}

const LOGIN = { username: 'me', password: 'hunter:2' }
const auth = btoa('me:hunter:2')
const docker = (address, entry: object = { auth }) =>
  JSON.stringify(
    { credsStore: 'never-run', auths: { 'other.example.com': { auth: btoa('a:b') }, [address]: entry } },
    null,
    2,
  )

test.each([
  ['a pair saved by an editor', { username: 'me\n', password: 'hunter:2\r\n' }, {}],
  ['a pull Secret', { '.dockerconfigjson': docker('registry.example.com', LOGIN) }, {}],
  [
    'a file with a BOM and CRLF',
    { 'config.json': `\uFEFF${docker('https://registry.example.com/v2/').replaceAll('\n', '\r\n')}` },
    {},
  ],
  ['the named key', { a: '', b: docker('registry.example.com') }, { key: 'b' }],
  [
    "Docker Hub's other name",
    { a: docker('https://index.docker.io/v1/') },
    { repository: 'oci://registry-1.docker.io/charts' },
  ],
])('the login is found in %s', (_what, texts, options) => {
  expect(loginFrom(texts, options)).toEqual(LOGIN)
})

test.each([
  [{}, {}, 'Secret north/login is empty.'],
  [LOGIN, { key: 'typo' }, 'Secret north/login has no key typo.'],
  [{ a: '{ hunter2' }, {}, /^Secret north\/login has neither [^{]* for registry.example.com.$/],
  [{ a: docker('elsewhere.example.com') }, {}, 'a Docker configuration for registry.example.com'],
])('a Secret with no login for the host is refused without being quoted: %#', (texts, options, message) => {
  expect(() => loginFrom(texts, options)).toThrow(message)
})
