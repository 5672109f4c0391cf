/** `reckon plan` on the README's example, beside a Node that does nothing. Reckon keeps no cache between runs. */
import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { median, summary, verdict } from './support/measure.js'

const ROUNDS = 31

const [example = ''] = /(?<=^npx reckon )plan --operator .*/m.exec(readFileSync('README.md', 'utf8')) ?? []

/** With no variables, since one such as NODE_EXTRA_CA_CERTS adds the same time to both sides and flatters the ratio. */
function timeOf(args: readonly string[]): number {
  const start = performance.now()
  const { status, stderr } = spawnSync(process.execPath, args, { env: {}, encoding: 'utf8' })
  if (status !== 0) throw new Error(stderr)
  return performance.now() - start
}

export function run(): void {
  const rounds = Array.from({ length: ROUNDS }, () => ({
    node: timeOf(['-e', '0']),
    plan: timeOf(['dist/cli/main.js', ...example.split(' ')]),
  }))
  const [node, plan] = [rounds.map((round) => round.node), rounds.map((round) => round.plan)]
  verdict(
    `Milliseconds: reckon plan ${summary(plan)}, node -e 0 ${summary(node)}; ratio`,
    median(plan) / median(node),
    { atMost: 6 },
  )
}
