import { mkdirSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { expect, test } from 'vitest'
import { connect } from '../../src/adapters/kubernetes/client.js'
import { locateAccess } from '../../src/adapters/kubernetes/locate.js'
import { kubeconfigText, scratchFolder } from './mock-server.js'
import { base64 } from './support.js'

const cluster = { server: 'https://127.0.0.1:1' }
const locate = (folder, env, credentials = {}) =>
  locateAccess(credentials, { env, homeFolder: () => folder, serviceAccountFolder: folder })

test('a path comes first, then KUBECONFIG, the Pod and the home folder, and after them an error', async () => {
  const { folder, write } = scratchFolder()
  const named = (file, name) => write(file, kubeconfigText({ server: `https://${name}.test` }))
  const serverOf = async (env, credentials?) => (await locate(folder, env, credentials)).cluster.server
  await expect(serverOf({})).rejects.toThrow('No cluster is configured')
  mkdirSync(join(folder, '.kube'))
  named('.kube/config', 'home')
  const pod = { KUBERNETES_SERVICE_HOST: 'pod.test', KUBERNETES_SERVICE_PORT: '443' }
  expect(await serverOf(pod)).toBe('https://home.test')
  write('token', 'pod')
  expect(await serverOf(pod)).toBe('https://pod.test:443')
  expect(await serverOf(pod, { context: 'test' })).toBe('https://home.test')
  const env = { ...pod, KUBECONFIG: named('listed', 'listed') }
  expect(await serverOf(env)).toBe('https://listed.test')
  expect(await serverOf(env, { kubeconfig: named('given', 'given') })).toBe('https://given.test')
  await expect(serverOf(env, { kubeconfig: '' })).rejects.toThrow('is empty')
  await expect(serverOf({ KUBECONFIG: join(folder, 'absent') })).rejects.toThrow('KUBECONFIG names no file')
})

test('files in KUBECONFIG merge as for kubectl: the first wins, and paths start from their own file', async () => {
  const [first, second] = [scratchFolder(), scratchFolder()]
  const paths = [
    join(first.folder, 'absent'),
    first.write('empty', ''),
    first.write(
      'one',
      'clusters: [{ name: test, cluster: { server: first, certificate-authority: ca } }, { name: broken }]',
    ),
    second.write('two', kubeconfigText(cluster, { exec: { command: './login' } })),
  ]
  expect(await locate(first.folder, { KUBECONFIG: paths.join(delimiter) })).toMatchObject({
    cluster: { server: 'https://first', caFile: join(first.folder, 'ca') },
    user: { exec: { command: join(second.folder, 'login') } },
  })
})

test('a BOM, CRLF, comments, empty documents, nulls and merge keys are read', async () => {
  const { folder, write } = scratchFolder()
  const text = `\ufeff# Mine
---
current-context: other
clusters:
- { name: base, cluster: &base { server: "https://base.test" } }
- { name: test, cluster: { <<: *base } }
users: [{ name: me, user: { token: abc, exec: null } }]
contexts: [{ name: test, context: { cluster: test, user: me } }]
---
`
  const kubeconfig = write('config', text.replaceAll('\n', '\r\n'))
  expect(await locate(folder, {}, { kubeconfig, context: 'test' })).toMatchObject({
    cluster: { server: 'https://base.test' },
    user: { token: 'abc' },
  })
})

test("YAML is read as kubectl reads it: its booleans, a bracket under its key, and a repeated key's last value", async () => {
  const { folder, write } = scratchFolder()
  const text = `current-context: old
current-context: test
contexts: [
  { name: test, context: { cluster: test } }
]
clusters:
- name: test
  cluster: { server: "https://one.test", insecure-skip-tls-verify: yes }
`
  const { cluster } = await locate(folder, {}, { kubeconfig: write('config', text) })
  expect(cluster).toMatchObject({ server: 'https://one.test', skipTLSVerify: true })
})

test.each([
  ['a: b\ntoken: *hunter2\n', 'line 2: an alias has no finished anchor'],
  ['hunter2', 'not a kubeconfig'],
  ['a: hunter2\n---\nb: c', 'several YAML documents'],
  [`a: &a hunter2${'x'.repeat(2 ** 20)}\nb: [${'*a,'.repeat(70)}]`, 'aliases expand to more than 64 MiB'],
  ['', 'no current-context'],
  ['current-context: gone', 'no context "gone"'],
  ['users: hunter2', 'users in the kubeconfig is missing or has the wrong type'],
  [kubeconfigText({}), 'server in cluster "test" is missing'],
  [kubeconfigText({ server: 'ftp://me:hunter2@host' }), 'server is not a URL'],
  [kubeconfigText({ ...cluster, 'proxy-url': 'socks4://me:hunter2@host' }), 'proxy-url is not a URL'],
  [kubeconfigText(cluster, { token: ['hunter2'] }), 'token in user "test"'],
  [kubeconfigText(cluster, { exec: { command: 'login', args: ['hunter2', 1] } }), 'exec.args.1 in user "test"'],
  [kubeconfigText(cluster, { tokenFile: 'absent' }), 'tokenFile: ENOENT'],
  [kubeconfigText({ ...cluster, 'certificate-authority-data': base64('hunter2') }), 'no PEM certificate'],
  [kubeconfigText(cluster, { 'client-key-data': base64('hunter2') }), 'go together'],
  [kubeconfigText(cluster, { 'client-key-data': base64('hunter2'), 'client-certificate-data': 'eA==' }), 'no PEM pair'],
])('a bad kubeconfig is named with its cause, and never quoted (%#)', async (text, cause) => {
  const kubeconfig = scratchFolder().write('config', text)
  const { message } = await connect({ kubeconfig }).catch((error) => error)
  expect(message).toContain(`Kubeconfig ${kubeconfig}: `)
  expect(message).toContain(cause)
  expect(message).not.toContain('hunter2')
})
