import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'
import { entryPoints } from './scripts/entry-points.mjs'

/** The examples import the package by name, as users do. In tests that leads to the source. */
const alias = entryPoints.map(({ specifier, module }) => ({
  find: new RegExp(`^${specifier}$`),
  replacement: fileURLToPath(new URL(`src/${module}.ts`, import.meta.url)),
}))

export default defineConfig({
  test: {
    globalSetup: ['test/support/build.ts'],
    projects: [
      {
        resolve: { alias },
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/cluster/**'],
          testTimeout: 240_000,
          hookTimeout: 180_000,
          // Importing the source afresh for each file would take longer than most of its tests.
          isolate: false,
          // vitest would leave one of two cores idle.
          maxWorkers: Math.max(2, availableParallelism() - 1),
          setupFiles: ['test/support/seed.ts'],
        },
      },
      {
        resolve: { alias },
        test: {
          name: 'cluster',
          include: ['test/cluster/**/*.test.ts'],
          testTimeout: 240_000,
          hookTimeout: 180_000,
          setupFiles: ['test/support/seed.ts'],
          globalSetup: ['test/support/install.ts'],
          // These mostly wait, so two files share the cores. More, or the unit tests beside them, would starve the servers.
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
})
