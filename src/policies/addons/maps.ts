/** Labels or annotations. */
export type Strings = Readonly<Record<string, string>>

export const without = (strings: Strings = {}, keys: readonly string[]): Strings =>
  Object.fromEntries(Object.entries(strings).filter(([key]) => !keys.includes(key)))

export const unlessEmpty = <Value extends object>(value: Value | undefined): Value | undefined =>
  value && Object.keys(value).length > 0 ? value : undefined
