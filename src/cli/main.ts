#!/usr/bin/env node
import { exitQuietlyOnClosedPipe, reportError } from './output.js'
import { createProgram } from './program.js'

exitQuietlyOnClosedPipe()

// An operator's own code can throw from a timer or a forgotten promise.
process.on('uncaughtException', (error) => {
  reportError(error)
  process.exit()
})

// Nothing calls process.exit on this path: it would cut off output that a pipe has not taken yet.
await createProgram().parseAsync().catch(reportError)
