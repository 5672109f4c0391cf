import { stringify } from 'csv-stringify/sync'
import { joinApiVersion, qualifiedName } from '../../effects/reference.js'
import type { ResourceReport } from '../../policies/usage/report.js'
import { printable, toJsonText } from '../output.js'
import { labelOf, textOf, traitRows } from './rows.js'

const CSV_COLUMNS = [
  'group',
  'version',
  'kind',
  'namespace',
  'name',
  'trait',
  'value',
  'usedMinutes',
  'uncoveredMinutes',
]

/** A row without a trait is a resource's total. */
function csv(reports: readonly ResourceReport[]): string {
  const rows = reports.flatMap((report) => {
    const { resource, usedMinutes, uncoveredMinutes } = report
    return [
      { ...resource, usedMinutes, uncoveredMinutes },
      ...traitRows(report).map(({ trait, value, minutes }) => ({
        ...resource,
        trait,
        value: textOf(value),
        usedMinutes: minutes,
      })),
    ]
  })
  // Some spreadsheets also split at semicolons and tabs, which would start a cell in the middle of a value.
  return stringify(rows, { header: true, columns: CSV_COLUMNS, escape_formulas: true, quoted_match: /[;\t\r]/ })
}

const hoursOf = (minutes: number): string => `${Math.floor(minutes / 60)}h${String(minutes % 60).padStart(2, '0')}m`

const HEADINGS = ['KIND', 'NAME', 'TRAIT', 'VALUE', 'USED', 'UNCOVERED']

/** A longer cell, such as a trait that holds a whole map, pushes only its own row out of line. */
const WIDEST_COLUMN = 64

function align(rows: readonly string[][]): string {
  const widths = HEADINGS.map((_heading, column) =>
    rows.reduce((widest, row) => Math.max(widest, Math.min(row[column]?.length ?? 0, WIDEST_COLUMN)), 0),
  )
  const pad = (cell: string, column: number) =>
    column < HEADINGS.indexOf('USED') ? cell.padEnd(widths[column] ?? 0) : cell.padStart(widths[column] ?? 0)
  return rows.map((row) => `${row.map(pad).join('   ').trimEnd()}\n`).join('')
}

function table(reports: readonly ResourceReport[]): string {
  const typeOf = ({ resource }: ResourceReport) =>
    `${resource.kind} (${joinApiVersion(resource.group, resource.version)})`
  const kindsSuffice = new Set(reports.map(typeOf)).size === new Set(reports.map(({ resource }) => resource.kind)).size
  const rows = reports.flatMap((report) => [
    [
      kindsSuffice ? report.resource.kind : typeOf(report),
      qualifiedName(report.resource),
      '',
      '',
      hoursOf(report.usedMinutes),
      hoursOf(report.uncoveredMinutes),
    ],
    ...traitRows(report).map(({ trait, value, minutes }) => ['', '', trait, labelOf(value), hoursOf(minutes)]),
  ])
  return align([HEADINGS, ...rows.map((row) => row.map(printable))])
}

export const FORMATS = { table, csv, json: toJsonText }
