import { createJiti } from 'jiti'

// The package refers to itself by name, which leads to dist/: the benchmarks measure what users run. jiti's
// interop would put a proxy between each example and the package.
const { run } = await createJiti(import.meta.url, { interopDefault: false }).import(`../${process.argv[2]}.ts`)
await run()
