/** Labels or annotations. */
export type Strings = Readonly<Record<string, string>>

export const without = <Value = string>(
  map: Readonly<Record<string, Value>> | undefined,
  keys: readonly string[],
): Readonly<Record<string, Value>> =>
  Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => !keys.includes(key)))

export const unlessEmpty = <Value extends object>(value: Value | undefined): Value | undefined =>
  value && Object.keys(value).length > 0 ? value : undefined

export const listOf = <Value>(value: Value | undefined): Value[] => (value === undefined ? [] : [value])
