import { describe, expect, test } from 'vitest'
import { runScript } from '../../../src/policies/addons/features/health/lua/index.js'

const OBJECT = {
  metadata: { name: 'web', labels: { b: '2', a: '1', é: 'ü' } },
  spec: { replicas: 3, ratio: 0.5, bytes: 8 * 2 ** 30, paused: false, gone: null, image: 'repo/web:1.22.3' },
  status: { conditions: [{ type: 'Progressing' }, { type: 'Available' }] },
}

const run = (body) => runScript(`function evaluate(given)\n${body}\nend`, OBJECT)

describe('a health script', () => {
  test.each([
    ['given == obj', 'true'],
    ['"want " .. obj.spec.replicas .. " " .. obj.spec.ratio', 'want 3 0.5'],
    ['obj.spec.gone == nil and obj.spec.paused == false', 'true'],
    ['#obj.status.conditions .. obj.status.conditions[2].type', '2Available'],
    ['next(obj.metadata.labels) .. obj.metadata.labels["é"]', 'aü'],
    ['obj.spec.bytes == 8 * 1024 * 1024 * 1024', 'true'],
    ['obj.spec.replicas * 1073741824 > 3e9 and -2147483647 - obj.spec.replicas < 0', 'true'],
    ['table.concat({ obj.spec.image:match("^(.-):(%d+)%.(%d+)") }, " ")', 'repo/web 1 22'],
    ['obj.spec.image:find(":1.", 1, true) .. obj.spec.image:find("web")', '96'],
    ['obj.spec.image:gsub("%d+", "<%0>")', 'repo/web:<1>.<22>.<3>'],
    ['("a b c"):gsub("%a", { a = "x", b = false })', 'x b c'],
    ['("a=b"):gsub("(%a)=(%a)", function(key, value) return value .. key end)', 'ba'],
    ['("one two"):gmatch("%a+")():upper():rep(2, "-")', 'ONE-ONE'],
    ['string.format("%s: %d/%.1f", "up", 2, 3)', 'up: 2/3.0'],
    [
      '(function(t) table.sort(t) table.insert(t, 1, 0) table.remove(t) return table.concat(t) end)({ 3, 1, 2 })',
      '012',
    ],
    ['table.getn({ unpack({ 1, 2 }) }) + math.floor(math.pow(2, 3)), print("noise")', '10'],
    ['select(2, pcall(error, "caught"))', 'caught'],
  ])('works out %s', (expression, message) => {
    const outcome = run(`local value = ${expression}\nreturn { healthy = true, message = tostring(value) }`)
    expect(outcome).toMatchObject({ type: 'healthy', message })
  })

  test('can reach only what is listed', () => {
    const names = `local function list(t) local all = {} for name in pairs(t) do all[#all + 1] = name end
      table.sort(all) return table.concat(all, " ") end`
    const listed = (table) => run(`${names} return { message = list(${table}) }`).message
    expect(listed('_G')).toBe(
      '_G _VERSION assert error evaluate ipairs math next obj pairs pcall print select string table tonumber tostring type unpack',
    )
    expect(listed('math')).not.toContain('random')
    expect(run('return { message = type(("").dump) }').message).toBe('nil')
  })

  test('leaves nothing behind, and gives the same result each time', () => {
    const body =
      'seen = (seen or 0) + 1 string.extra = (string.extra or 0) + 1 return { message = seen .. string.extra .. tostring({}) }'
    expect(run(body)).toEqual(run(body))
  })

  test('may be saved with a BOM and CRLF', () => {
    expect(runScript('\uFEFF-- ok\r\nfunction evaluate()\r\nreturn { healthy = true }\r\nend\r\n', {}).type).toBe(
      'healthy',
    )
  })

  test.each([
    ['function evaluate(', 'script:1:'],
    ['x = 1', 'defines no function evaluate'],
    ['function evaluate() return true end', 'must return a table'],
    ['function evaluate() return { healthy = "false" } end', 'true or false'],
    ['function evaluate()\nreturn obj.none.deeper end', "script:2: attempt to index a nil value (field 'none')"],
    ['function evaluate() return os.time() end', "global 'os'"],
    ['string.char(-1)', 'bad argument'],
    ['error({})', 'no text'],
    ['\x1bLua', 'binary chunk'],
    [`x = ${'('.repeat(10_000)}1${')'.repeat(10_000)}`, 'too many'],
    [`--${' '.repeat(70_000)}`, 'longer than'],
  ])('fails with the reason (%#)', (script, message) => {
    expect(runScript(script, OBJECT)).toMatchObject({ type: 'error', message: expect.stringContaining(message) })
  })

  const BIG = 'local big = ("1"):rep(100000)'

  test.each([
    'while true do end',
    'while true do pcall(function() while true do end end) end',
    'local function deep() return 1 + deep() end deep()',
    'local t = {} for i = 1, 1e9 do t[i] = {} end',
    'local t = {} for i = 1, 1e9 do t[i] = i end',
    'local s = "x" while true do s = s .. s end',
    'local function grow(...) return grow(1, ...) end grow()',
    'return ("x"):rep(2e9)',
    'return (""):rep(2e9)',
    'return ("a"):rep(40):find(("a*"):rep(20) .. "b")',
    'return ("a"):rep(40):match("^" .. ("a?"):rep(40) .. ("a"):rep(40) .. "b")',
    'for _ in ("a"):rep(40):gmatch(("a-"):rep(20) .. "b") do end',
    `${BIG} return big:find(("1"):rep(50000) .. "2", 1, true)`,
    `${BIG} return big:gsub(".", big)`,
    `${BIG} return big:gsub(".", { ["1"] = big })`,
    `${BIG} return big:gsub(".", function() return big end)`,
    `${BIG} local t = {} for i = 1, 20000 do t[i] = i end return table.concat(t, big)`,
    `${BIG} local other = big:lower() while big == other do end`,
    `${BIG} while true do local n = big + 0 end`,
    'local t = {} for i = 1, 10000 do table.insert(t, 1, i) end',
    'while true do unpack({}, 1, 100000) end',
  ])('is stopped: %s', (body) => {
    expect(run(body)).toMatchObject({ type: 'error', message: 'it takes more than 500000 steps' })
  })

  test('has room to walk a large object', () => {
    const endpoints = Array.from({ length: 5000 }, (_, at) => ({ address: `10.0.0.${at}`, ready: true }))
    const script = `function evaluate() local ready = 0
      for _, each in ipairs(obj.endpoints) do if each.ready and each.address:match("^10%.") then ready = ready + 1 end end
      return { healthy = ready == #obj.endpoints } end`
    expect(runScript(script, { endpoints }).type).toBe('healthy')
  })
})
