import { readFileSync } from 'node:fs'
import { reportCpu } from './report.mjs'

const batches = JSON.parse(readFileSync(process.argv[2], 'utf8')).map((batch) => batch.trimEnd().split('\n'))
globalThis.gc()

process.on('message', () => {
  for (const line of batches.shift()) JSON.parse(line)
  reportCpu()
})
