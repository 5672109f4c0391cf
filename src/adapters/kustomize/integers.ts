import { Rejection } from '../flux/tree.js'

const longIntegersIn = (text: string): string[] => text.match(/(?<![\w.])\d{16,20}(?![\w.])/g) ?? []

/** Kustomize takes an object through floats when it applies a JSON patch, which changes the digits of a 64-bit integer. */
export function refuseRounding(files: ReadonlyMap<string, Buffer | string>, printed: string): void {
  const written = [...files].flatMap(([path, content]) =>
    longIntegersIn(String(content)).map((digits) => ({ path, digits })),
  )
  const given = new Set(written.map(({ digits }) => digits))
  const invented = new Set(longIntegersIn(printed).filter((digits) => !given.has(digits)))
  const rounded = written.find(({ digits }) => invented.has(String(Number(digits))))
  if (rounded === undefined) return
  throw new Rejection(
    `${rounded.path} has an integer above 2^53 that Kustomize rounds, as its JSON patches do. Use a strategic merge patch, or the profile's patches`,
  )
}
