import { SETTINGS } from '../run/flags.js'

const { kubeconfig, context, clusters, trustSecretKubeconfigs, requestTimeout, watchNamespaces } = SETTINGS

/** The settings of `reckon run` that a live plan has too. */
export const LIVE_SETTINGS = [kubeconfig, context, clusters, trustSecretKubeconfigs, requestTimeout, watchNamespaces]
