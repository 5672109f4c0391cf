// Runs the benchmarks named on the command line, or all of them, each in a process of its own.
import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { cpus } from 'node:os'
import { fileURLToPath } from 'node:url'

const known = readdirSync(new URL('.', import.meta.url)).flatMap((file) => /^(.*)\.ts$/.exec(file)?.[1] ?? [])
const chosen = process.argv.length > 2 ? process.argv.slice(2) : known
const unknown = chosen.find((name) => !known.includes(name))
if (unknown) {
  console.error(`There is no benchmark "${unknown}". They are: ${known.join(', ')}.`)
  process.exit(1)
}

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}`)
for (const name of chosen) {
  console.log(`\n# ${name}`)
  const child = fileURLToPath(new URL('support/child.mjs', import.meta.url))
  const { status } = spawnSync(process.execPath, ['--expose-gc', child, name], { stdio: 'inherit' })
  if (status !== 0) process.exitCode = 1
}
