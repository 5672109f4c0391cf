// Sends ready-made writes and throws the answers away. It lists, watches and parses nothing.
import { readFileSync } from 'node:fs'
import { Pool } from 'undici'
import './report.mjs'

const { server, token, workers, writes } = JSON.parse(readFileSync(process.argv[2], 'utf8'))
const pool = new Pool(server, { connect: { ca: readFileSync(process.env.CA_FILE) } })
const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', 'user-agent': 'bare' }
const queue = writes.values()

async function worker() {
  for (const { method, path, body } of queue) {
    const response = await pool.request({ method, path, headers, body: JSON.stringify(body), reset: false })
    if (response.statusCode >= 300) throw new Error(await response.body.text())
    await response.body.dump()
  }
}

await Promise.all(Array.from({ length: workers }, worker))
