import { fieldOf } from '../../effects/json.js'
import { qualifiedName, type RawObject, type SecretConnection } from '../../effects/reference.js'
import type { Access } from './access.js'
import { blaming, textOf } from './failures.js'
import { parseKubeconfig, selectAccess } from './kubeconfig.js'

export const describeSource = ({ secret }: SecretConnection): string =>
  `The kubeconfig in key "${secret.key}" of Secret ${qualifiedName(secret)}`

/** The kubeconfig as the Secret holds it, in base64. */
export const encodedKubeconfig = (secret: RawObject, key: string): string | undefined =>
  textOf(fieldOf(secret, 'data'), key)

/** These would run a tenant's program, or send the operator's own files to a tenant's server. */
function refuseLocalAccess({ cluster, user }: Access): void {
  const local = {
    exec: user.exec,
    'auth-provider': user.authProvider,
    tokenFile: user.tokenFile,
    'client-certificate': user.certFile,
    'client-key': user.keyFile,
    'certificate-authority': cluster.caFile,
  }
  const used = Object.entries(local).flatMap(([field, value]) => (value ? [field] : []))
  if (used.length === 0) return
  throw new Error(
    `it uses ${used.join(', ')}, which a Secret may not. Embed the credentials, or set trustSecretKubeconfigs`,
  )
}

export function secretAccess(connection: SecretConnection, encoded: string, trusted: boolean): Promise<Access> {
  const source = describeSource(connection)
  return blaming(source, async () => {
    const access = await selectAccess(source, [parseKubeconfig(Buffer.from(encoded, 'base64').toString(), '.')])
    if (!trusted) refuseLocalAccess(access)
    const { impersonate } = connection
    if (impersonate === undefined) return access
    // The server ignores a blank name, and would act with the kubeconfig's full rights.
    if (impersonate.user.trim() === '') throw new Error('the user to impersonate has no name')
    const identity = {
      impersonateUser: impersonate.user,
      impersonateGroups: impersonate.groups,
      impersonateUid: undefined,
      impersonateExtra: undefined,
    }
    return { ...access, user: { ...access.user, ...identity } }
  })
}
