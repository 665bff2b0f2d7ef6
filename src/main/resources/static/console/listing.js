// A list that follows the server while it is in view.
import { problemOf } from "./api.js";
import { byId, element, redraw } from "./dom.js";
import { API_WORDS, reword } from "./wording.js";

const POLL_MILLIS = 1500;

export class Listing {
  #list;
  #title;
  #empty;
  #load;
  #timer = 0;
  /** Counts requests, so that only the newest one draws. */
  #turn = 0;

  /**
   * @param {string} id
   * @param {string} empty what to say when it has no rows
   * @param {() => Promise<HTMLElement[]>} load gives the rows, each with an id
   */
  constructor(id, empty, load) {
    this.#list = byId(id, HTMLElement);
    this.#title = byId(`${id}-title`, HTMLElement);
    this.#empty = empty;
    this.#load = load;
    document.addEventListener("visibilitychange", () => this.refresh());
  }

  async refresh() {
    clearTimeout(this.#timer);
    if (document.hidden || this.#list.closest("[hidden]")) {
      return;
    }
    const turn = ++this.#turn;
    /** @param {string} text */
    const note = (text) => [element("li", { className: "muted" }, text)];
    const rows = await this.#load().catch((failure) =>
      note(reword(problemOf(failure).detail, API_WORDS)),
    );
    if (turn === this.#turn) {
      const row = [...this.#list.children].find((each) => each.contains(document.activeElement));
      redraw(this.#list, rows.length ? rows : note(this.#empty));
      if (row && !this.#list.contains(document.activeElement)) {
        ((row.isConnected && row.querySelector("button")) || this.#title).focus();
      }
      this.#timer = setTimeout(() => this.refresh(), POLL_MILLIS);
    }
  }
}
