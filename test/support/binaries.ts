import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'

const KUBERNETES = '1.34.3'
const PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl']
const PACKAGES = [`kubernetes-server=${KUBERNETES}`, `kubernetes-client=${KUBERNETES}`, 'etcd']

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'kube-reckon', `kubernetes-${KUBERNETES}`)

export function findProgram(name: string) {
  const folders = [process.env.KUBEBUILDER_ASSETS, join(cache, 'bin'), ...(process.env.PATH ?? '').split(delimiter)]
  return folders.flatMap((folder) => (folder ? [join(folder, name)] : [])).find((path) => existsSync(path))
}

export function missingPrograms(names = PROGRAMS) {
  const missing = names.filter((name) => findProgram(name) === undefined)
  return missing.length === 0
    ? undefined
    : `${missing.join(', ')} not found: set KUBEBUILDER_ASSETS, put them on PATH, or install micromamba`
}

function install(programs: string[], packages: string[]) {
  const micromamba = findProgram('micromamba')
  if (missingPrograms(programs) === undefined || micromamba === undefined) return
  console.warn(`Installing ${packages.join(', ')} into ${cache}`)
  const verb = existsSync(join(cache, 'conda-meta')) ? 'install' : 'create'
  spawnSync(micromamba, [verb, '-y', '-q', '-p', cache, '-c', 'conda-forge', ...packages], { stdio: 'inherit' })
}

export function installPrograms() {
  install(PROGRAMS, PACKAGES)
  install(['helm', 'kustomize'], ['kubernetes-helm', 'kustomize'])
  install(['cosign'], ['cosign'])
  install(['jq'], ['jq'])
}
