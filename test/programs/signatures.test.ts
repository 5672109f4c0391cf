import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { addonsPolicy, ClusterSummary } from 'kube-reckon/addons'
import { simulate } from 'kube-reckon/simulator'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { chart, charts } from '../policies/addons/helm/support.js'
import { at, cluster } from '../policies/addons/support.js'
import { findProgram, missingPrograms } from '../support/binaries.js'
import { LOGIN, serveCharts } from '../support/charts.js'
import { describeUnless } from '../support/requirements.js'

const programs = { helm: findProgram('helm'), cosign: findProgram('cosign') }

/** The feature's failure or else its status, for a chart with these fields and a Secret `key` with this data. */
async function outcomeOf(repository, data, fields) {
  const entry = chart('apps/web', {
    registryCredentialsConfig: { credentials: at('north/login'), ca: at('north/ca') },
    ...fields,
  })
  const secrets = [
    ...repository.secretsIn('north'),
    { apiVersion: 'v1', kind: 'Secret', metadata: at('north/key'), data },
  ]
  const home = simulate(addonsPolicy({ programs }), [cluster(), ...secrets, charts('a', [entry])], {
    impliedClusters: true,
  })
  await home.settleAsync()
  const [{ status, failureMessage }] = home.list(ClusterSummary)[0].status.featureSummaries
  return failureMessage ?? status
}

describeUnless(missingPrograms(['helm', 'gpg', 'gpgconf']), 'provenance', () => {
  test('a chart is installed with the keyring of its signer, and with no other', async ({ onTestFinished }) => {
    const repository = await serveCharts()
    const folder = dirname(repository.caFile)
    const run = (name, ...args) =>
      promisify(execFile)(findProgram(name), [`--homedir=${folder}`, ...args], { cwd: folder })
    onTestFinished(() => run('gpgconf', '--kill', 'gpg-agent').then(repository.stop))
    for (const name of ['signer', 'other']) {
      await run('gpg', '--batch', '--passphrase=', '--quick-generate-key', name, 'rsa2048')
      await run('gpg', `--output=${name}.gpg`, '--export', name)
    }
    await run('gpg', '--output=private.gpg', '--export-secret-keys', 'signer')
    await repository.helm('package', 'site', '--sign', '--key=signer', '--keyring=private.gpg')

    const deployedWith = (name) =>
      outcomeOf(
        repository,
        { 'keyring.gpg': readFileSync(join(folder, `${name}.gpg`), 'base64') },
        {
          repositoryURL: repository.url,
          chartVersion: '1.1.0',
          provenanceVerification: { keyringSecretRef: { name: 'key' } },
        },
      )
    expect([await deployedWith('signer'), await deployedWith('other')]).toEqual([
      'Provisioned',
      expect.stringContaining('with verified provenance'),
    ])
  }, 60_000)
})

describeUnless(missingPrograms(['helm', 'cosign', 'docker-registry']), 'signed charts', () => {
  let repository: Awaited<ReturnType<typeof serveCharts>>
  let host: string
  const folder = () => dirname(repository.caFile)

  /** Whatever is not on loopback is asked for through this proxy, which refuses it. */
  const outside: string[] = []
  const proxy = createServer().on('connect', ({ url }, socket) => {
    outside.push(url)
    socket.destroy()
  })

  function cosign(...args) {
    const env = { HOME: folder(), COSIGN_PASSWORD: '', HTTPS_PROXY: process.env.HTTPS_PROXY }
    return promisify(execFile)(programs.cosign, args, { cwd: folder(), env })
  }

  function sign(key, ...flags) {
    const login = [`--registry-username=${LOGIN.username}`, `--registry-password=${LOGIN.password}`]
    const offline = ['--use-signing-config=false', '--tlog-upload=false']
    const access = [`--registry-cacert=${repository.caFile}`, ...login]
    return cosign('sign', '--yes', `--key=${key}.key`, ...offline, ...access, ...flags, `${host}/charts/site:1.0.0`)
  }

  const deployedWith = (key) =>
    outcomeOf(
      repository,
      { 'cosign.pub': readFileSync(join(folder(), `${key}.pub`), 'base64') },
      {
        repositoryURL: `oci://${host}/charts`,
        chartName: 'site',
        signatureVerification: { provider: 'PublicKey', secretRef: { name: 'key' } },
      },
    )

  beforeAll(async () => {
    await once(proxy.listen(0, '127.0.0.1'), 'listening')
    vi.stubEnv('HTTPS_PROXY', `http://127.0.0.1:${proxy.address().port}`)
    vi.stubEnv('NO_PROXY', '')
    repository = await serveCharts()
    ;({ host } = await repository.startRegistry())
    for (const key of ['old', 'new', 'other']) await cosign('generate-key-pair', `--output-key-prefix=${key}`)
  }, 60_000)

  afterAll(async () => {
    vi.unstubAllEnvs()
    proxy.close()
    await repository?.stop()
  })

  test('a chart is installed only once the key has signed it, in either format, and only the registry is asked', async () => {
    const refusal = /cannot be fetched with a verified signature/
    expect(await deployedWith('old')).toMatch(refusal)
    await sign('old', '--new-bundle-format=false')
    expect([await deployedWith('old'), await deployedWith('other')]).toEqual([
      'Provisioned',
      expect.stringMatching(refusal),
    ])
    await sign('new')
    expect([await deployedWith('new'), await deployedWith('other')]).toEqual([
      'Provisioned',
      expect.stringMatching(refusal),
    ])
    expect(outside).toEqual([])
  }, 120_000)
})
