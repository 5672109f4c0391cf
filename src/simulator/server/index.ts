/** The simulated API server. Code outside this folder imports it from here. */
export type { AdmissionHandler, AdmissionRequest, Caller } from './admission.js'
export { ApiServer, type ApiServerOptions } from './api-server.js'
export { CLAIM_PROTECTION, VOLUME_PROTECTION } from './built-in/plugins/defaults.js'
export { Catalog } from './catalog.js'
export type { Conversions } from './custom/conversion.js'
export { CLEANUP, specOf } from './custom/definition.js'
export { kindsDefinedBy } from './custom/kinds.js'
export type { Schema } from './custom/schema.js'
export { decode } from './decode.js'

export { FOREGROUND, ORPHAN } from './metadata.js'
export { mergePatch } from './patches.js'
export type {
  DeleteOptions,
  ServerFailure,
  ServerPatch,
  ServerReply,
  ServerRequest,
  ServerSubresource,
} from './protocol.js'
export { serve } from './requests.js'

export { builtInShape } from './shape.js'
export { LOADER, type State, type StoreChange } from './state.js'
export {
  at,
  listAt,
  numberAt,
  objectAt,
  textAt,
  unlessEmpty,
  withMetadata,
  withValueAt,
} from './values.js'
