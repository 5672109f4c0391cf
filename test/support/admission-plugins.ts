/** Has the API server check who may set owner references, as OpenShift does. */
export const ENFORCE_OWNERS = '--enable-admission-plugins=OwnerReferencesPermissionEnforcement'
