/** Sprig's `derivePassword`, which follows the Master Password algorithm. */
import { hmac } from '@noble/hashes/hmac.js'
import { scrypt } from '@noble/hashes/scrypt.js'
import { sha256 } from '@noble/hashes/sha2.js'
import { bytesToHex, concatBytes } from '@noble/hashes/utils.js'
import { LRUCache } from 'lru-cache'
import { refuse } from '../error.js'
import { bytesOf } from '../values.js'
import { type Functions, fixed, integer, string, withContext } from './signature.js'

const SCOPE = bytesOf('com.lyndir.masterpassword')

/** Each letter of a pattern stands for a class of characters. The order of both decides the result. */
const PATTERNS = new Map(
  Object.entries({
    maximum: 'anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno',
    long: `CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno CvcvnoCvccCvcv
      CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv
      CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno`,
    medium: 'CvcnoCvc CvcCvcno',
    short: 'Cvcn',
    basic: 'aaanaaan aannaaan aaannaaa',
    pin: 'nnnn',
  }).map(([type, patterns]) => [type, patterns.split(/\s+/)]),
)

const LETTERS = 'AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz'
const CLASSES: Readonly<Record<string, string>> = {
  C: 'BCDFGHJKLMNPQRSTVWXYZ',
  c: 'bcdfghjklmnpqrstvwxyz',
  v: 'aeiou',
  a: LETTERS,
  n: '0123456789',
  o: "@&%?,=[]_:-+*$#!'^~;()/.",
  x: `${LETTERS}0123456789!@#$%^&*()`,
}

/** A key is slow to make by design, so a template can afford only a few, and they are remembered between renderings. */
const STEPS_PER_CALL = 100_000
const keys = new LRUCache<string, Uint8Array>({ max: 1024 })

function uint32(value: number): Uint8Array {
  const bytes = new Uint8Array(4)
  new DataView(bytes.buffer).setUint32(0, value)
  return bytes
}

const scoped = (text: string): Uint8Array => concatBytes(SCOPE, uint32(bytesOf(text).length), bytesOf(text))

function keyFor(password: string, user: string): Uint8Array {
  const id = bytesToHex(sha256(concatBytes(scoped(user), bytesOf(password))))
  const key = keys.get(id) ?? scrypt(bytesOf(password), scoped(user), { N: 32768, r: 8, p: 2, dkLen: 64 })
  keys.set(id, key)
  return key
}

const pick = (choices: ArrayLike<string> = '', byte = 0): string => choices[byte % choices.length] ?? ''

export const passwords: Functions = {
  derivePassword: withContext(({ budget }) =>
    fixed([integer, string, string, string, string], (counter, type, password, user, site) => {
      // Sprig gives its complaint as the result, which would be deployed as the password.
      const patterns = PATTERNS.get(type) ?? refuse(`the type must be one of ${[...PATTERNS.keys()].join(', ')}`)
      budget.spend(STEPS_PER_CALL)
      const seed = hmac(sha256, keyFor(password, user), concatBytes(scoped(site), uint32(counter)))
      return [...pick(patterns, seed[0])].map((letter, at) => pick(CLASSES[letter], seed[at + 1])).join('')
    }),
  ),
}
