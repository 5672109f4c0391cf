import { once } from 'node:events'
import { createServer } from 'node:http'
import { afterAll, expect, test } from 'vitest'
import { chartCache } from '../../../../src/adapters/helm/charts.js'
import { openCosign } from '../../../../src/adapters/helm/cosign.js'
import { openHelm } from '../../../../src/adapters/helm/program.js'
import { findProgram, missingPrograms } from '../../../support/binaries.js'
import { describeUnless } from '../../../support/requirements.js'

describeUnless(missingPrograms(['helm']), 'a repository whose index names another host', () => {
  const servers = []
  async function serve(answer) {
    const server = createServer((request, response) => response.end(answer(request)))
    servers.push(server)
    await once(server.listen(0, '127.0.0.1'), 'listening')
    return `http://127.0.0.1:${server.address().port}`
  }
  afterAll(() => {
    for (const server of servers) server.close()
  })

  test.each([
    [undefined, 'none'],
    [true, `Basic ${btoa('me:hunter2')}`],
  ])(
    'with passCredentialsAll %s shows that host the login: %s',
    async (passCredentials, shown) => {
      const elsewhere = await serve(({ headers }) => headers.authorization ?? 'none')
      const site = [{ apiVersion: 'v2', name: 'site', version: '1.0.0', urls: [`${elsewhere}/site-1.0.0.tgz`] }]
      const repository = await serve(() => JSON.stringify({ apiVersion: 'v1', entries: { site } }))
      const download = chartCache(openHelm(findProgram('helm')), openCosign(undefined))
      const chart = { repository, name: 'site', version: '1.0.0', passCredentials }
      const body = await download(
        chart,
        { login: { username: 'me', password: 'hunter2' } },
        new AbortController().signal,
      )
      expect(Buffer.from(body).toString()).toBe(shown)
    },
    30_000,
  )
})
