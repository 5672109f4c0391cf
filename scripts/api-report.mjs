// Writes the API report: every declaration that a user can reach. A path given takes the place of the committed file.
import { copyFileSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join, resolve } from 'node:path'
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor'
import { declare } from './declarations.mjs'
import { entryPoints, manifest } from './entry-points.mjs'

const nameOf = ({ specifier }) => (specifier === manifest.name ? 'core' : basename(specifier))

const configFor = (folder) =>
  ExtractorConfig.prepare({
    packageJsonFullPath: join(folder, 'package.json'),
    configObject: {
      projectFolder: folder,
      mainEntryPointFilePath: join(folder, 'all.d.ts'),
      newlineKind: 'lf',
      compiler: {
        skipLibCheck: true,
        overrideTsconfig: {
          compilerOptions: { target: 'ES2023', module: 'NodeNext', strict: true, skipLibCheck: true, types: ['node'] },
          files: ['all.d.ts'],
        },
      },
      apiReport: {
        enabled: true,
        includeForgottenExports: true,
        reportFileName: 'all',
        reportFolder: folder,
        reportTempFolder: join(folder, 'temporary'),
      },
    },
  })

/** Whether a declaration has a comment is no part of the API. */
const withoutRemarks = (report) =>
  report
    .replace(/^ *\/\/ (@public|\(undocumented\)).*\n/gm, '')
    .replace(/^> Do not edit.*/m, '> Written by `npm run api`.')

const folder = mkdtempSync(join(tmpdir(), 'reckon-api-'))
try {
  declare([folder])
  copyFileSync('package.json', join(folder, 'package.json'))
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'), 'junction')
  // One namespace for each entry point, so that a type which several use is listed once.
  const namespaces = entryPoints.map((entry) => `export * as ${nameOf(entry)} from './${entry.module}.js'\n`)
  writeFileSync(join(folder, 'all.d.ts'), namespaces.join(''))
  const { succeeded } = Extractor.invoke(configFor(folder), {
    localBuild: true,
    messageCallback(message) {
      message.handled = message.logLevel !== 'error'
    },
  })
  if (!succeeded) throw new Error('The declarations have errors.')
  writeFileSync(process.argv[2] ?? 'api-report.md', withoutRemarks(readFileSync(join(folder, 'all.api.md'), 'utf8')))
} finally {
  rmSync(folder, { recursive: true })
}
