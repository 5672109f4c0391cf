/** Matches output as the manual shows it, where a line that holds only `...` stands for any lines. */
export function patternOf(shown) {
  const literal = (line) => `${line.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}\n`
  const lines = shown.trimEnd().split('\n')
  return new RegExp(`^${lines.map((line) => (line.trim() === '...' ? '(?:.*\n)*?' : literal(line))).join('')}$`)
}
