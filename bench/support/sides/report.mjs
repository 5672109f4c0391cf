// How a side answers the benchmark that started it. It ends when that one does.
process.on('disconnect', () => process.exit())
// Exiting, and not just dying, lets Node write its CPU profile.
process.on('SIGTERM', () => process.exit())

export function reportCpu() {
  const { user, system } = process.cpuUsage()
  process.send(user + system)
}

function liveHeap() {
  globalThis.gc()
  return process.memoryUsage().heapUsed / 2 ** 20
}

/** `sync` resolves once the objects are held, to a function that counts them. */
export async function reportHolding(sync) {
  const before = liveHeap()
  const start = performance.now()
  const count = await sync()
  process.send({ seconds: (performance.now() - start) / 1000 })
  process.on('message', async () => {
    const objects = await count()
    const heap = liveHeap()
    process.send({ heap, growth: heap - before, objects })
  })
}
