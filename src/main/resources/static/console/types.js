// What the server answers, as far as the console reads it. openapi.yaml is the contract.

/**
 * @typedef {object} Param
 * @property {string} name
 * @property {string} type
 * @property {string} declaredType
 * @property {number} size
 * @property {"private" | "global" | "constant" | "local"} space
 * @property {boolean} const
 * @property {string | null} dtype
 * @property {number} width
 * @property {{dtype: string | null}[]} [members]
 */

/** @typedef {{name: string, params: Param[]}} Kernel */
/** @typedef {{kernels: Kernel[], diagnostics: Diagnostic[]}} Program */
/** @typedef {{file: string, line: number, severity: string, message: string}} Diagnostic */
/** @typedef {{kind: string, file: string, line: number, message: string}} Finding */

/**
 * @typedef {object} Problem
 * @property {string} code
 * @property {string} detail
 * @property {string} [argument]
 * @property {string} [field]
 * @property {string} [log]
 * @property {Diagnostic[]} [diagnostics]
 * @property {Finding[]} [findings]
 */

/**
 * @typedef {object} Answer
 * @property {string} device
 * @property {string} stdout
 * @property {string[]} warnings
 * @property {Record<string, number>} timing
 * @property {Record<string, {buffer?: string}>} outputs
 * @property {number} [rounds]
 * @property {boolean} [stopped]
 * @property {Finding[]} [findings]
 */

/** @typedef {{done: number, total: number}} Progress */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} state
 * @property {string} kind
 * @property {string | null} label
 * @property {Progress} progress
 * @property {Problem | null} error
 * @property {boolean} stopRequested
 * @property {boolean} stored
 * @property {string} createdAt
 * @property {string | null} endedAt
 */

/**
 * @typedef {object} ResidentBuffer
 * @property {string} id
 * @property {string} device
 * @property {number} bytes
 * @property {string | null} dtype
 * @property {number[] | null} shape
 * @property {string} expiresAt
 */

/** @typedef {{dtype?: string, shape?: (number | string)[], description?: string}} TensorRule */

/**
 * @typedef {object} Contract a function, as its callers see it
 * @property {string} name
 * @property {number} version
 * @property {number[]} versions
 * @property {string} description
 * @property {Record<string, TensorRule>} inputs
 * @property {Record<string, number | null>} params
 * @property {Record<string, TensorRule>} outputs
 * @property {string[]} require
 * @property {string[]} [share]
 */

/**
 * @typedef {object} Variant
 * @property {Record<string, unknown>} [defines]
 * @property {Record<string, unknown> | unknown[]} [args]
 * @property {unknown} [global]
 * @property {unknown} [local]
 * @property {unknown} [device]
 */

/**
 * @typedef {object} Trial
 * @property {number} index
 * @property {Variant} variant
 * @property {string | null} device
 * @property {{steps?: unknown}} [execution]
 * @property {"ok" | "unverified" | "wrong" | "failed"} status
 * @property {{min: number, median: number, max: number} | null} kernelUs
 * @property {string | null} mismatch
 * @property {Problem | null} error
 */

/**
 * @typedef {object} Sweep
 * @property {Trial | null} best
 * @property {"expect" | "execution" | "variant" | null} reference
 * @property {number | null} referenceIndex
 * @property {{points: number, valid: number | null}} space
 * @property {boolean} [stopped]
 * @property {Trial[]} results
 * @property {string[]} warnings
 */

/**
 * @typedef {object} Device
 * @property {string} id
 * @property {string} name
 * @property {string} version
 * @property {boolean} usable
 * @property {string | null} reason
 * @property {string[]} [extensions]
 * @property {Record<string, unknown>} [properties]
 * @property {Record<string, number | undefined>} [readings]
 * @property {number} [residentBytes]
 */

/** @typedef {{devices: Device[], notes: string[]}} Devices */

export {};
