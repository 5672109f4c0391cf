export function memoryLogger() {
  const lines = []
  const at = (level) => (fields, msg) => lines.push({ level, msg, ...fields })
  return { lines, debug: () => {}, info: at('info'), warn: at('warn'), error: at('error') }
}
