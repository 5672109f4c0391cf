import type { StatusCause } from '../../../../core/ports.js'
import type { Schema } from './schema.js'
export const structuralProblems = (_field: string, _schema: Schema): StatusCause[] => []
