/** What Kubernetes allows in names. */

const DNS_SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/

export const isDnsSubdomain = (text: string): boolean => text.length <= 253 && DNS_SUBDOMAIN.test(text)

export const isDnsLabel = (text: string): boolean =>
  text.length <= 63 && !text.includes('.') && DNS_SUBDOMAIN.test(text)

/** As much of the text as a DNS label can hold, which may be nothing. */
export const slugOf = (text: string, longest: number): string =>
  text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, longest)
    .replace(/^-|-$/g, '')
