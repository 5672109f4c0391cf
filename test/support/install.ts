export { installPrograms as setup } from './binaries.js'
