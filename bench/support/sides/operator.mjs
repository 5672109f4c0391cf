// Runs the controller that is named, with every setting at its default.
import { createManager } from 'kube-reckon/manager'
import './report.mjs'

const { default: operator } = await import(`./${process.argv[2]}.mjs`)
await (await createManager({ operator })).run()
