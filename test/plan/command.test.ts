import { expect, test } from 'vitest'
import { reckon } from '../support/reckon.js'

const IDLER = ['plan', '--policy', 'idler', '-f', 'examples/idler/staging.yaml']

test.each([
  [['--server-dry-run'], '--server-dry-run needs --live.'],
  [['--context', 'prod'], '--context needs --live.'],
  [['--why', 'web'], '--why "web" is not KIND/NAME'],
  [['--why', 'deploy/web', '-o', 'yaml'], '--why and --explain are for -o text.'],
  [['--live'], 'No cluster is configured'],
])('%j is refused', async (flags, message) => {
  expect(await reckon([...IDLER, ...flags])).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining(message),
  })
})

test('--why says so when the plan leaves the object alone', async () => {
  const { code, stdout, stderr } = await reckon([...IDLER, '--why', 'deploy/web', '-n', 'elsewhere'])
  expect([code, stdout.includes('#')]).toEqual([0, false])
  expect(stderr).toContain('the plan does not change deploy/web.')
})
