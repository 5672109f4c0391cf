import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

const { dependencies, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
const isMissing = (name) => !existsSync(`node_modules/${name}/package.json`)

if (Object.keys({ ...dependencies, ...devDependencies }).some(isMissing)) {
  // npm's report goes to stderr, which leaves stdout to the command that follows.
  const { status } = spawnSync('npm ci --include=dev --no-audit --no-fund', { shell: true, stdio: ['ignore', 2, 2] })
  process.exitCode = status ?? 1
}
