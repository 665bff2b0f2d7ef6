// The user's work, kept in the browser: one draft for each example, so that opening one loses nothing.

/** The value of `kernel` that stands for a pipeline. No kernel can have this name. */
export const PIPELINE = "(pipeline)";

const BLANK = {
  source: "",
  kernel: "",
  global: "",
  local: "",
  options: "",
  pipeline: "",
  defines: "",
  locals: "",
  devices: "",
  moreSweep: "",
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

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function settled(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

const opening = indexedDB.open("clserve");
opening.onupgradeneeded = () => opening.result.createObjectStore("files");
const database = settled(opening);

async function fileStore() {
  return (await database).transaction("files", "readwrite").objectStore("files");
}

/** @param {string} title */
function keyOf(title) {
  return `clserve.draft.${title}`;
}

/**
 * @param {string} title
 * @returns {Promise<Draft | null>}
 */
export async function loadDraft(title) {
  const text = localStorage.getItem(keyOf(title));
  if (!text) {
    return null;
  }
  const files = await settled((await fileStore()).get(title));
  return { fields: fieldsOf(JSON.parse(text)), files: files ?? new Map() };
}

/**
 * Text goes to localStorage, whose writes are done before a reload can interrupt them.
 *
 * @param {string} title
 * @param {Draft} draft
 * @param {boolean} withFiles
 */
export async function saveDraft(title, draft, withFiles) {
  localStorage.setItem(keyOf(title), JSON.stringify(draft.fields));
  if (withFiles) {
    await settled((await fileStore()).put(draft.files, title));
  }
}

/** @param {string} title */
export async function discardDraft(title) {
  localStorage.removeItem(keyOf(title));
  await settled((await fileStore()).delete(title));
}
