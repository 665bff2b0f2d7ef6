// A request as code to take away, which gives the page's own values. The key stays out of it.
/** @import { Call } from "./api.js" */
import { storedKey } from "./api.js";
import { button, byId } from "./dom.js";
import { download } from "./downloads.js";
import { Generated, RANDOM_IN_PYTHON } from "./generators.js";
import { pretty } from "./pretty.js";
import { asObject } from "./values.js";

/** @typedef {"curl" | "Python"} Language */
/** @typedef {(file: File) => string | undefined} Origin where the server has a file, if it does */

const PYTHON_CONSTANTS = new Map([
  [/** @type {unknown} */ (null), "None"],
  [true, "True"],
  [false, "False"],
]);

/** @param {string} text */
function shellWord(text) {
  return /^[\w.:/=@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** @param {string} path */
function urlOf(path) {
  return new URL(path, document.baseURI).href;
}

/**
 * @param {Call} call
 * @param {Origin} originOf
 */
function asCurl(call, originOf) {
  const words = [`curl -sS ${shellWord(urlOf(call.path))}`];
  if (storedKey()) {
    words.push('-H "Authorization: Bearer $CLSERVE_KEY"');
  }
  let fetches = "";
  for (const [name, file] of call.files) {
    const origin = originOf(file);
    // curl reads ; and , in a bare file name as its own syntax.
    const path = /^[\w.-]+$/.test(file.name) ? file.name : JSON.stringify(file.name);
    if (origin) {
      fetches += `curl -sS ${shellWord(urlOf(origin))} -o "$folder/${path}"\n`;
    }
    words.push(
      `-F ${origin ? `"arg.${name}=@$folder/${path}"` : shellWord(`arg.${name}=@${path}`)}`,
    );
  }
  // From standard input, because an argument may not exceed 128 KiB.
  words.push(call.files.size ? "-F 'request=<-'" : "--data-binary @-");
  const request = pretty(JSON.parse(JSON.stringify(call.body)));
  return `${fetches && `folder=$(mktemp -d)\n${fetches}`}${words.join(" \\\n  ")} <<'JSON'\n${request}\nJSON\n`;
}

/**
 * @param {string} path
 * @param {string} files the entries of a dict
 */
function pythonCall(path, files) {
  const given = `**request${files && `, inputs={${files}}`}`;
  if (path === "v1/sweeps") {
    return `report = gpu.sweep(${given})\nfor result in report.results:\n    print(result)`;
  }
  const [, name, version] = path.match(/^v1\/functions\/([^/]+)(?:\/versions\/(\d+))?$/) ?? [];
  const callee =
    name && `${JSON.stringify(decodeURIComponent(name))}${version ? `, ${version}` : ""}`;
  const work = callee
    ? `gpu.function(${callee}).call(request["args"]${files && ` | {${files}}`})`
    : `gpu.run(${given})`;
  return `result = ${work}
for name, array in result.arrays.items():
    print(name, array.tolist())
print(result.answer)`;
}

/**
 * @param {Call} call
 * @param {Origin} originOf
 */
function asPython({ path, body, files }, originOf) {
  const { source } = asObject(body.execution ?? body);
  let isRandom = false;
  const request = pretty(body, (value) => {
    if (value instanceof Generated) {
      isRandom ||= value.kind === "random";
      return value.toPython();
    }
    return source && value === source ? "source" : PYTHON_CONSTANTS.get(value);
  });
  const inputs = [...files].map(([name, file]) => {
    const [origin, own] = [originOf(file), JSON.stringify(file.name)];
    const found = origin ? `urlretrieve("${urlOf(origin)}", Path(mkdtemp(), ${own}))[0]` : own;
    return `${JSON.stringify(name)}: Path(${found})`;
  });
  const fetches = [...files.values()].some(originOf);
  const parts = [
    files.size &&
      `from pathlib import Path\n${fetches ? "from tempfile import mkdtemp\nfrom urllib.request import urlretrieve\n" : ""}`,
    "import clserve\n",
    isRandom && `\n${RANDOM_IN_PYTHON}\n`,
    source && `source = """\\\n${String(source).replace(/\\|"(?="|$)/g, "\\$&")}"""`,
    `request = ${request}`,
    `gpu = clserve.connect(${JSON.stringify(urlOf("."))})`,
    pythonCall(path, inputs.join(", ")),
  ];
  return `${parts.filter(Boolean).join("\n")}\n`;
}

/**
 * Shows code, and copies it. Browsers give no clipboard to plain HTTP from another machine, so the
 * text is selected as well.
 *
 * @param {string} noun what the call is
 * @param {Language} language
 * @param {Call} call
 * @param {Origin} [originOf]
 */
export async function offer(noun, language, call, originOf = () => undefined) {
  const code = language === "curl" ? asCurl(call, originOf) : asPython(call, originOf);
  const dialog = byId("snippet", HTMLDialogElement);
  const text = byId("snippet-text", HTMLTextAreaElement);
  const status = byId("snippet-status", HTMLOutputElement);
  const savers = [...call.files.values()]
    .filter((file) => !originOf(file))
    .map((file) => button(`Save ${file.name}`, () => download(file.name, file)));
  const needs = savers.length ? ["It reads these from the current folder:", ...savers] : [];
  byId("snippet-files", HTMLElement).replaceChildren(...needs);
  byId("snippet-title", HTMLElement).textContent = `This ${noun}, as ${language}`;
  byId("snippet-close", HTMLElement).onclick = () => dialog.close();
  text.value = code;
  dialog.showModal();
  text.focus();
  text.select();
  text.scrollTop = 0;
  try {
    await navigator.clipboard.writeText(code);
    status.value = "Copied.";
  } catch {
    status.value = "Press Ctrl+C to copy.";
  }
}
