// The page at /: connects its controls to its views.
/** @import { Example } from "./examples.js" */
import { Activity } from "./activity.js";
import { get } from "./api.js";
import { button, byId, press } from "./dom.js";
import { listExamples } from "./examples.js";
import { Functions } from "./functions.js";
import { startKey } from "./key.js";
import { offerPublishing } from "./publishing.js";
import { startTheme } from "./theme.js";
import { Workbench } from "./workbench.js";

const STORED = "clserve.example";
const VIEWS = { kernels: "Kernels", functions: "Functions", jobs: "Jobs and buffers" };

/** @typedef {keyof typeof VIEWS} View */

startTheme();
const bench = new Workbench();
const functions = new Functions();
const activity = new Activity();
const viewTabs = byId("views", HTMLElement);
const exampleTabs = byId("examples", HTMLElement);
/** @type {{view: View, example: string | null}} What a reload of this tab comes back to. */
const place = { view: "kernels", example: localStorage.getItem(STORED), ...history.state };
let mayManage = true;
let hasOpened = false;

/** A call-only key has no other view. */
function shownView() {
  return mayManage ? place.view : "functions";
}

/** @param {Example} example */
function open(example) {
  hasOpened = true;
  place.example = example.title;
  history.replaceState(place, "");
  localStorage.setItem(STORED, example.title);
  press(exampleTabs, example.title);
  return bench.open(example);
}

/** @param {View} wanted */
function show(wanted) {
  place.view = wanted;
  history.replaceState(place, "");
  const view = shownView();
  for (const each of Object.keys(VIEWS)) {
    byId(`${each}-view`, HTMLElement).hidden = each !== view;
  }
  press(viewTabs, VIEWS[view]);
  viewTabs.hidden = !mayManage;
  exampleTabs.hidden = view !== "kernels";
  if (view === "functions") {
    functions.show(mayManage);
  } else if (view === "jobs") {
    activity.show();
  } else if (hasOpened) {
    bench.resume();
  } else {
    open(examples.find(({ title }) => title === place.example) ?? examples[0]);
  }
}

async function connect() {
  // Each view says for itself what is wrong with the key.
  const [me] = await Promise.all([get("v1/me").catch(() => null), bench.devices.refresh()]);
  mayManage = me ? me.rights.includes("manage") : mayManage;
}

async function publish() {
  const snapshot = await bench.snapshot();
  if (snapshot) {
    offerPublishing(snapshot, (name, version, sample) => {
      show("functions");
      byId("call", HTMLElement).focus();
      functions.choose(name, version, sample);
    });
  }
}

const [examples] = await Promise.all([listExamples(), connect()]);

for (const [id, onclick] of Object.entries({
  run: () => bench.perform("run"),
  check: () => bench.perform("check"),
  sweep: () => bench.perform("sweep"),
  "copy-curl": () => bench.copy("curl"),
  "copy-python": () => bench.copy("Python"),
  reset: () => confirm("Discard your changes to this one?") && bench.discard(),
  publish,
  call: () => functions.call(),
  "call-copy-curl": () => functions.copy("curl"),
  "call-copy-python": () => functions.copy("Python"),
})) {
  byId(id, HTMLElement).onclick = onclick;
}

addEventListener(
  "keydown",
  (event) => {
    const { key, ctrlKey, metaKey, target } = event;
    const isInField = target instanceof HTMLInputElement && target.form !== null;
    const isInDialog = document.querySelector("dialog[open]") !== null;
    if (
      key === "Enter" &&
      (ctrlKey || metaKey || isInField) &&
      !isInDialog &&
      shownView() !== "jobs"
    ) {
      event.preventDefault();
      // The key's field must see it too, to take up a new key.
      if (target !== byId("key", HTMLElement)) {
        event.stopPropagation();
      }
      byId(shownView() === "kernels" ? "run" : "call", HTMLElement).click();
    }
  },
  { capture: true },
);

// A file that misses its field would otherwise replace the page.
for (const type of /** @type {const} */ (["dragover", "drop"])) {
  addEventListener(type, (event) => {
    if (event.dataTransfer?.types.includes("Files")) {
      event.preventDefault();
      event.dataTransfer.dropEffect = "none";
    }
  });
}

startKey(async () => {
  await connect();
  show(place.view);
});
for (const [view, label] of Object.entries(VIEWS)) {
  viewTabs.append(button(label, () => show(/** @type {View} */ (view))));
}
exampleTabs.append(...examples.map((example) => button(example.title, () => open(example))));
show(place.view);
