#!/usr/bin/env node
import { exitQuietlyOnClosedPipe, keepStdoutForResults, reportError } from './output.js'
import { createProgram } from './program.js'

exitQuietlyOnClosedPipe()
keepStdoutForResults()

// An operator's own code can throw from a timer or a forgotten promise.
process.on('uncaughtException', (error) => {
  reportError(error)
  process.exit()
})

await createProgram().parseAsync().catch(reportError)

// A command ends only when its output has been taken. What keeps the process alive now is an operator's timer or socket.
setTimeout(() => process.exit(), 1000).unref()
