export type Propagation = 'Background' | 'Foreground' | 'Orphan'
