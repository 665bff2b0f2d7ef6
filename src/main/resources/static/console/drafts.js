// The user's work, kept in the browser: one draft for each example, so that opening one loses
// nothing. Tabs share a draft, and each writes only what it has changed.
import { warn } from "./dom.js";

/** The value of `kernel` that stands for a pipeline. No kernel can have this name. */
export const PIPELINE = "(pipeline)";

/** Format 1, which has no such mark, read `range(4, 4)` as a shape. */
const FORMAT = "2";

const BLANK = {
  format: FORMAT,
  /** Changes with the files, which tells other tabs to read them. */
  filesVersion: "",
  source: "",
  kernel: "",
  global: "",
  local: "",
  options: "",
  pipeline: "",
  defines: "",
  locals: "",
  devices: "",
  where: "",
  strategy: "",
  maxVariants: "",
  maxSeconds: "",
  moreSweep: "",
  timeout: "",
  more: "",
};

/** @typedef {keyof typeof BLANK} Field */
/** @typedef {Record<Field, string> & {args: Record<string, string>}} Fields */
/** @typedef {{fields: Fields, files: Map<string, File>}} Draft */

/**
 * @param {Partial<Fields>} given
 * @returns {Fields}
 */
export function fieldsOf(given) {
  // With no prototype, a parameter may be called `constructor`.
  return { ...BLANK, ...given, args: Object.assign(Object.create(null), given.args) };
}

/** @type {Promise<IDBDatabase>} */
const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open("clserve");
  opening.onupgradeneeded = () => opening.result.createObjectStore("files");
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

/**
 * Gives a draft's stored files, once any change to them is on disk.
 *
 * @param {string} title
 * @param {(stored: Map<string, File> | undefined) => Map<string, File> | undefined} [change]
 * @returns {Promise<Map<string, File>>}
 */
async function storedFiles(title, change) {
  const transaction = (await database).transaction("files", "readwrite");
  const store = transaction.objectStore("files");
  const request = store.get(title);
  return new Promise((resolve, reject) => {
    request.onsuccess = () => {
      const files = change ? change(request.result) : request.result;
      if (change) {
        store.put(files, title);
      }
      transaction.oncomplete = () => resolve(files ?? new Map());
    };
    transaction.onabort = () => reject(transaction.error);
  });
}

/** @param {string} title */
function keyOf(title) {
  return `clserve.draft.${title}`;
}

/** @param {string} title */
function storedFields(title) {
  const text = localStorage.getItem(keyOf(title));
  if (!text) {
    return null;
  }
  const { format, source, ...others } = JSON.parse(text);
  const reshaped = JSON.stringify(others).replace(/range\s*\([\d\s]+(,[\d\s]+)+\)/g, (call) =>
    call.replaceAll(",", " ×"),
  );
  return fieldsOf({ ...(format ? others : JSON.parse(reshaped)), source });
}

/**
 * @param {string} title
 * @returns {Promise<Draft | null>}
 */
export async function loadDraft(title) {
  const fields = storedFields(title);
  return fields && { fields, files: await storedFiles(title) };
}

/** @param {string} title */
export async function discardDraft(title) {
  localStorage.removeItem(keyOf(title));
  await storedFiles(title, () => undefined);
}

/**
 * @template {object} T
 * @param {T} before
 * @param {T} after
 */
function differences(before, after) {
  const changed = Object.entries(after).filter(
    ([key, value]) => value !== Reflect.get(before, key),
  );
  return Object.fromEntries(changed);
}

/** @param {unknown} failure */
function warnUnsaved(failure) {
  warn(`The browser cannot keep this work for a reload: ${failure}`);
}

/** A draft that is being edited. */
export class OpenDraft {
  #title;
  #onChange;
  #closing = new AbortController();
  /** What the store had when this tab last read or wrote it. */
  #seen;

  /**
   * @param {string} title
   * @param {Draft} draft
   * @param {(isOwn: boolean) => void} onChange by this tab, or by another
   */
  constructor(title, { fields, files }, onChange) {
    this.#title = title;
    this.fields = fields;
    this.files = files;
    this.#seen = fieldsOf(fields);
    this.#onChange = onChange;
    // A tab that was asleep has missed the events.
    for (const type of ["storage", "focus", "pageshow"]) {
      addEventListener(type, () => this.#follow(), { signal: this.#closing.signal });
    }
  }

  close() {
    this.#closing.abort();
    this.#onChange = () => {};
  }

  /** @param {Partial<Fields>} changes */
  #apply({ args, ...others }) {
    Object.assign(this.fields, others);
    Object.assign(this.fields.args, args);
  }

  /** Takes over what other tabs have changed, and says whether the draft is stored. */
  #follow() {
    const stored = storedFields(this.#title);
    const seen = this.#seen;
    if (stored && JSON.stringify(stored) !== JSON.stringify(seen)) {
      this.#seen = stored;
      this.#apply({ ...differences(seen, stored), args: differences(seen.args, stored.args) });
      if (stored.filesVersion !== seen.filesVersion) {
        storedFiles(this.#title).then((files) => {
          this.files = files;
          this.#onChange(false);
        }, warnUnsaved);
      }
      // An edit of this tab may be under way, and must be applied first.
      queueMicrotask(() => this.#onChange(false));
    }
    return stored !== null;
  }

  /**
   * Text goes to localStorage, whose writes are done before a reload can interrupt them.
   *
   * @param {Partial<Fields>} changes
   */
  edit(changes) {
    if (!this.#follow()) {
      storedFiles(this.#title, () => this.files).catch(warnUnsaved);
    }
    this.#apply(changes);
    try {
      localStorage.setItem(keyOf(this.#title), JSON.stringify(this.fields));
      this.#seen = fieldsOf(this.fields);
    } catch (failure) {
      warnUnsaved(failure);
    }
    this.#onChange(true);
  }

  /**
   * @param {string} name
   * @param {File | undefined} file none to remove it
   */
  async attach(name, file) {
    /** @param {Map<string, File>} files */
    const change = (files) => {
      const others = [...files].filter(([other]) => other !== name);
      return new Map(file ? [...others, [name, file]] : others);
    };
    await storedFiles(this.#title, (stored) => change(stored ?? this.files)).catch(warnUnsaved);
    this.files = change(this.files);
    this.edit({ filesVersion: String(Math.random()), args: file ? { [name]: "" } : {} });
  }
}
