// Builds the source as it is typed, for its diagnostics and signatures.
/** @import { Call } from "./api.js" */
/** @import { Program } from "./types.js" */
import { post, problemOf } from "./api.js";

export class Builder {
  /** @type {{request: string, program: Promise<Program>} | null} */
  #latest = null;

  /**
   * Asks again only if the request has changed, or if the last failure was not the source's own.
   *
   * @param {Call} call
   */
  build(call) {
    const request = JSON.stringify(call.body);
    if (this.#latest?.request !== request) {
      const latest = { request, program: post(call).then((reply) => reply.json()) };
      latest.program.catch((failure) => {
        if (this.#latest === latest && problemOf(failure).code !== "build-failed") {
          this.#latest = null;
        }
      });
      this.#latest = latest;
    }
    return this.#latest.program;
  }

  /** @param {Promise<Program>} program */
  isOvertaken(program) {
    return this.#latest !== null && this.#latest.program !== program;
  }
}
