import { createJiti } from 'jiti'

// The package refers to itself by name, which leads to dist/: the benchmarks measure what users run.
const { run } = await createJiti(import.meta.url).import(`../${process.argv[2]}.ts`)
await run()
