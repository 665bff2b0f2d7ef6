// The dialog that publishes the present kernel as a function.
/** @import { Offer, Snapshot } from "./definition.js" */
/** @import { Draft } from "./drafts.js" */
/** @import { Contract } from "./types.js" */
import { get, invalid, post, problemOf } from "./api.js";
import { offersOf, publishCall } from "./definition.js";
import { byId, element } from "./dom.js";
import { fieldsOf } from "./drafts.js";
import { textOf } from "./values.js";
import { LAUNCH_WORDS, reword } from "./wording.js";

/**
 * The newest version that has this name, if there is one.
 *
 * @param {string} name
 * @returns {Promise<Contract | undefined>}
 */
async function newestOf(name) {
  /** @type {{functions: Contract[]}} */
  const { functions } = await get("v1/functions");
  // A list does not say who shares it.
  return functions.some((each) => each.name === name) ? get(`v1/functions/${name}`) : undefined;
}

/** @param {HTMLInputElement} field */
async function warnIfTaken(field) {
  const name = field.value.trim();
  const notice = byId("publishing-successor", HTMLElement);
  notice.hidden = true;
  // Publishing says what is wrong with the server or the key.
  const last = await newestOf(name).catch(() => undefined);
  if (last && name === field.value.trim()) {
    notice.textContent = `${name} exists. Its callers will get this in place of version ${last.version}.`;
    notice.hidden = false;
  }
}

/** @param {Offer} offer which the controls edit in place */
function controlsOf(offer) {
  const { name, params } = offer;
  const box = element("input", { type: "checkbox", id: `offer-${name}`, checked: offer.isTicked });
  box.onchange = () => {
    offer.isTicked = box.checked;
  };
  const shape = element("input", {
    id: `shape-${name}`,
    value: offer.shape,
    placeholder: "any shape",
  });
  shape.ariaLabel = `The shape of ${name}`;
  shape.oninput = () => {
    offer.shape = shape.value;
  };
  const defaults = Object.entries(params ?? {}).map(([param, value]) => `${param} = ${value}`);
  const scalar = element("span", { className: "hint" }, `${defaults.join(", ")} by default`);
  return [element("label", {}, box, name), params ? scalar : shape];
}

/**
 * The form's data for the inputs, as a first call.
 *
 * @param {Snapshot} snapshot
 * @param {Offer[]} offers
 * @returns {Draft}
 */
function sampleOf({ data }, offers) {
  const names = offers
    .filter(({ isTicked, params }) => isTicked && !params)
    .map(({ name }) => name);
  const args = names.map((name) => [name, data.textOf(name)]);
  const defaults = offers.flatMap(({ params }) => Object.entries(params ?? {}));
  const all = [...args, ...defaults.map(([name, value]) => [name, textOf(value)])];
  const files = new Map([...data.files].filter(([name]) => names.includes(name)));
  return { fields: fieldsOf({ args: Object.fromEntries(all) }), files };
}

/**
 * @param {Snapshot} snapshot
 * @param {(name: string, version: number, sample: Draft) => void} onPublished
 */
export function offerPublishing(snapshot, onPublished) {
  const dialog = byId("publishing", HTMLDialogElement);
  const name = byId("function-name", HTMLInputElement);
  const description = byId("function-description", HTMLInputElement);
  const problem = byId("publishing-problem", HTMLElement);
  const submit = byId("publishing-submit", HTMLElement);
  const offers = offersOf(snapshot);
  const title = snapshot.example?.title.toLowerCase().replaceAll(" ", "-");
  name.value = String(snapshot.execution.kernel ?? title);
  name.oninput = () => warnIfTaken(name);
  warnIfTaken(name);
  description.value = "";
  problem.hidden = true;
  byId("offers", HTMLElement).replaceChildren(...offers.flatMap(controlsOf));
  byId("publishing-cancel", HTMLElement).onclick = () => dialog.close();
  byId("publishing-form", HTMLElement).onsubmit = async (event) => {
    event.preventDefault();
    problem.hidden = true;
    submit.textContent = "Publishing…";
    try {
      const chosen = name.value.trim();
      if (!/^[\w-]{1,64}$/.test(chosen)) {
        throw invalid("A name has 1 to 64 letters, digits, - and _.");
      }
      const last = await newestOf(chosen);
      const about = {
        description: description.value.trim() || last?.description,
        share: last?.share,
      };
      const { version } = await (await post(publishCall(chosen, about, snapshot, offers))).json();
      dialog.close();
      onPublished(chosen, version, sampleOf(snapshot, offers));
    } catch (failure) {
      problem.textContent = reword(problemOf(failure).detail, LAUNCH_WORDS);
      problem.hidden = false;
    }
    submit.textContent = "Publish";
  };
  dialog.showModal();
  name.select();
}
