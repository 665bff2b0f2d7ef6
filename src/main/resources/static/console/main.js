// The page at /: connects its controls to the workbench.
/** @import { Example } from "./examples.js" */
import { storedKey, storeKey } from "./api.js";
import { button, byId, press } from "./dom.js";
import { listExamples } from "./examples.js";
import { startTheme } from "./theme.js";
import { Workbench } from "./workbench.js";

const STORED = "clserve.example";

startTheme();
const bench = new Workbench();

for (const action of /** @type {const} */ (["run", "check", "sweep"])) {
  byId(action, HTMLElement).onclick = () => bench.perform(action);
}
byId("copy-curl", HTMLElement).onclick = () => bench.copy("curl");
byId("copy-python", HTMLElement).onclick = () => bench.copy("Python");
byId("reset", HTMLElement).onclick = () =>
  confirm("Discard your changes to this one?") && bench.reopen(true);

addEventListener(
  "keydown",
  (event) => {
    const isInField = event.target instanceof HTMLInputElement && event.target.form !== null;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey || isInField)) {
      event.preventDefault();
      event.stopPropagation();
      bench.perform("run");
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

const key = byId("key", HTMLInputElement);
key.value = storedKey();
key.onchange = async () => {
  storeKey(key.value);
  key.ariaInvalid = "false";
  await bench.connect();
  await bench.reopen();
};

const tabs = byId("examples", HTMLElement);

/** @param {Example} example */
function open(example) {
  localStorage.setItem(STORED, example.title);
  press(tabs, example.title);
  return bench.open(example);
}

const [examples] = await Promise.all([listExamples(), bench.connect()]);
tabs.append(...examples.map((example) => button(example.title, () => open(example))));
open(examples.find(({ title }) => title === localStorage.getItem(STORED)) ?? examples[0]);
