// Meters the workloads in this folder through March and April, with no cluster. `npm start` runs it.
import { spawnSync } from 'node:child_process'
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const main = process.argv[2] ?? fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))
const folder = mkdtempSync(join(tmpdir(), 'reckon-tour-'))
process.on('exit', () => rmSync(folder, { recursive: true }))
cpSync(new URL('.', import.meta.url), folder, { recursive: true })

function reckon(why, line) {
  console.log(`\n# ${why}\n$ reckon ${line}`)
  const [command, file] = line.split(' > ')
  const stdio = ['ignore', file ? 'pipe' : 'inherit', 'inherit']
  const { status, stdout } = spawnSync(process.execPath, [main, ...command.split(' ')], { cwd: folder, stdio })
  if (status !== 0) process.exit(1)
  if (file) writeFileSync(join(folder, file), stdout)
}

const march = 'plan --policy usage -f config.yaml workloads.yaml --now 2027-03-01 --advance 40d'
const april =
  'plan --policy usage -f april-10.yaml spring-sale.yaml --now 2027-04-10 --delete deploy/importer -n reports --advance 21d'

reckon(
  'Meter the workloads from 1 March to 10 April, and keep the resulting objects.',
  `${march} -o yaml > april-10.yaml`,
)
reckon('On 10 April the API is scaled up and the importer is deleted. Plan on to 1 May.', april)
reckon('Keep those objects too.', `${april} -o yaml > may-1.yaml`)
reckon('Report on the two months.', 'usage report -f may-1.yaml --from 2027-03-01 --to 2027-05-01 --now 2027-05-01')
