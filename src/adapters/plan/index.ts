export { livePlan } from './live/live-plan.js'
export { plan } from './plan.js'
export type * from './types.js'
export { causalChain } from './why.js'
