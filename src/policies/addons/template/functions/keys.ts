/** Sprig's functions that use a key which they are given. */
import { cbc } from '@noble/ciphers/aes.js'
import { base64 } from '@scure/base'
import { refuse } from '../error.js'
import { bytesOf, textOf } from '../values.js'
import { decodeBytes } from './encodings.js'
import { attempt, type Functions, fixed, string } from './signature.js'

const KEY_BYTES = 32
const BLOCK_BYTES = 16

const fromBase64 = (text: string, what: string): Uint8Array => decodeBytes(base64, text, `${what} is not in base64`)

/** Sprig cuts the password, or pads it with zeros, to make the key. The first block is the initialization vector. */
function decryptAES(password: string, encoded: string): string {
  if (encoded === '') return ''
  const key = new Uint8Array(KEY_BYTES)
  key.set(bytesOf(password).subarray(0, KEY_BYTES))
  const bytes = fromBase64(encoded, 'the ciphertext')
  return attempt(
    () => textOf(cbc(key, bytes.subarray(0, BLOCK_BYTES)).decrypt(bytes.subarray(BLOCK_BYTES)), true),
    'the password is wrong, or the ciphertext is damaged',
  )
}

function pem(encoded: string, what: string, label: string): string {
  const bytes = fromBase64(encoded, what)
  const text = attempt(() => textOf(bytes, true), `${what} is not in PEM`)
  return text.includes('-----BEGIN ') && text.includes(`${label}-----`) ? text : refuse(`${what} is not in PEM`)
}

export const keys: Functions = {
  decryptAES: fixed([string, string], decryptAES),
  buildCustomCert: fixed(
    [string, string],
    (cert, key) =>
      new Map([
        ['Cert', pem(cert, 'the certificate', 'CERTIFICATE')],
        ['Key', pem(key, 'the key', 'PRIVATE KEY')],
      ]),
  ),
}
