/** Whom a TLS connection trusts. */
import { existsSync, readFileSync } from 'node:fs'
import tls, { type ConnectionOptions } from 'node:tls'
import type { ClusterEntry } from './access.js'
import type { Certificates } from './credentials.js'

/** Where Debian, Red Hat, SUSE and Alpine keep the CAs of the machine. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
]

/** kubectl trusts the machine's CAs, where Node by itself trusts only those that it was built with. */
function machineCas(): string[] {
  const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = process.env
  const files = [SSL_CERT_FILE || SYSTEM_BUNDLES.find(existsSync), NODE_EXTRA_CA_CERTS]
  // Since Node 22.15 this also gives what flags such as --use-system-ca add.
  const own = (tls as { getCACertificates?(): string[] }).getCACertificates?.() ?? tls.rootCertificates
  return [...own, ...files.flatMap((file) => (file && existsSync(file) ? readFileSync(file, 'utf8') : []))]
}

function trusting(ca: string[], name: string, cluster: ClusterEntry, { cert, key }: Certificates): ConnectionOptions {
  return {
    // In Go every trusted certificate ends a chain, an intermediate CA too. OpenSSL would go on to look for a root.
    secureContext: tls.createSecureContext({ ca, cert, key, allowPartialTrustChain: true }),
    // Node checks the name that it sent for SNI, and an IP address is never sent.
    checkServerIdentity: (_sent, certificate) => tls.checkServerIdentity(name, certificate),
    ...(cluster.skipTLSVerify && { rejectUnauthorized: false }),
  }
}

export const serverTrust = (name: string, cluster: ClusterEntry, certificates: Certificates): ConnectionOptions =>
  trusting(certificates.ca === undefined ? machineCas() : [certificates.ca], name, cluster, certificates)

/** kubectl meets an HTTPS proxy with the cluster's TLS settings, so users put the proxy's CA beside the cluster's. */
export const proxyTrust = (name: string, cluster: ClusterEntry, certificates: Certificates): ConnectionOptions =>
  trusting(machineCas().concat(certificates.ca ?? []), name, cluster, certificates)
