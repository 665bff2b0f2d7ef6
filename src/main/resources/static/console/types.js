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
 * @property {Finding[]} [findings]
 */

/** @typedef {{done: number, total: number}} Progress */
/** @typedef {{id: string, state: string, progress: Progress}} Job */

/**
 * @typedef {object} Trial
 * @property {number} index
 * @property {Record<string, unknown>} variant
 * @property {"ok" | "wrong" | "failed"} status
 * @property {{min: number, median: number, max: number} | null} kernelUs
 * @property {string | null} mismatch
 * @property {Problem | null} error
 */

/**
 * @typedef {object} Sweep
 * @property {Trial | null} best
 * @property {"expect" | "execution" | "variant" | null} reference
 * @property {number | null} referenceIndex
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
 * @property {Record<string, unknown>} [properties]
 * @property {Record<string, number | undefined>} [readings]
 * @property {number} [residentBytes]
 */

/** @typedef {{devices: Device[], notes: string[]}} Devices */

export {};
