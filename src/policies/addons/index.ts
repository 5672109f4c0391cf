export { SveltosCluster } from './kinds/clusters.js'
export { ClusterProfile, ClusterSet, NamespacedSet, Profile } from './kinds/profiles.js'
export { ClusterConfiguration, ClusterReport, ClusterSummary } from './kinds/summaries.js'
