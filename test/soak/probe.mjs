// Loaded into each replica ahead of the command. It answers every message with what the process holds.
import { fstatSync, readdirSync } from 'node:fs'

function isSocket(descriptor) {
  try {
    return fstatSync(Number(descriptor)).isSocket()
  } catch {
    // The descriptor through which the folder was read is closed by now.
    return false
  }
}

process.on('message', () => {
  globalThis.gc()
  process.send({
    heap: Math.round(process.memoryUsage().heapUsed / 1e5) / 10,
    sockets: readdirSync('/dev/fd').filter(isSocket).length,
    timers: process.getActiveResourcesInfo().filter((type) => type === 'Timeout').length,
  })
})
process.on('disconnect', () => process.exit(1))
process.channel.unref()
