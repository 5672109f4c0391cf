export { plan } from './plan.js'
export type * from './types.js'
