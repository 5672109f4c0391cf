import { createRequire } from 'node:module'

const SHIM = 'io-ts.cjs'
const FACADE = '\0io-ts'

/**
 * A bundler plugin. Before it imports a CommonJS file, Node scans the text for exports, which for io-ts takes three
 * times as long as running it, and 7 MB. So the chunks import a one-line file that requires it.
 */
export const requireIoTs = () => ({
  name: 'require-io-ts',
  resolveId: {
    filter: { id: /^io-ts(\.cjs)?$/ },
    handler: (id) => (id === SHIM ? { id: `./${SHIM}`, external: 'absolute' } : FACADE),
  },
  load: {
    filter: { id: /^\0io-ts$/ },
    handler: () =>
      Object.keys(createRequire(import.meta.url)('io-ts')).reduce(
        (code, name) => `${code}const t_${name} = library.${name}; export { t_${name} as ${name} }\n`,
        `import { library } from '${SHIM}'\n`,
      ),
  },
  generateBundle() {
    this.emitFile({ type: 'asset', fileName: `chunks/${SHIM}`, source: "exports.library = require('io-ts')\n" })
  },
})
