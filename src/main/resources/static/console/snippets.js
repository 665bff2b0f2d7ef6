// A request as code to take away. The key stays out of it.
/** @import { Call } from "./api.js" */
import { storedKey } from "./api.js";
import { byId } from "./dom.js";
import { pretty } from "./pretty.js";
import { product } from "./units.js";
import { Generated } from "./values.js";

/** @param {string} text */
function shellWord(text) {
  return /^[\w.:/=@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** @param {Call} call */
function urlOf(call) {
  return new URL(call.path, document.baseURI).href;
}

/** @param {Call} call */
export function asCurl(call) {
  const words = [`curl -sS ${shellWord(urlOf(call))}`];
  if (storedKey()) {
    words.push('-H "Authorization: Bearer $CLSERVE_KEY"');
  }
  for (const [name, file] of call.files) {
    // curl reads ; and , in a bare file name as its own syntax.
    const path = /^[\w.-]+$/.test(file.name) ? file.name : JSON.stringify(file.name);
    words.push(`-F ${shellWord(`arg.${name}=@${path}`)}`);
  }
  // From standard input, because an argument may not exceed 128 KiB.
  words.push(call.files.size ? "-F 'request=<-'" : "--data-binary @-");
  return `${words.join(" \\\n  ")} <<'JSON'\n${pretty(JSON.parse(JSON.stringify(call.body)))}\nJSON\n`;
}

/** @param {Generated} value */
function numpyOf({ kind, shape, whole }) {
  const axes = pretty(shape);
  if (kind === "range") {
    return `np.arange(${product(shape)}).reshape(${axes}).tolist()`;
  }
  return `${whole ? `rng.integers(0, 100, ${axes})` : `rng.random(${axes})`}.tolist()`;
}

/**
 * @param {Call} call
 * @param {string} source
 */
export function asPython(call, source) {
  const generated = new Set();
  const request = pretty(call.body, (value) => {
    if (value instanceof Generated) {
      generated.add(value.kind);
      return numpyOf(value);
    }
    if (value === source) {
      return "source";
    }
    return value === null
      ? "None"
      : value === true
        ? "True"
        : value === false
          ? "False"
          : undefined;
  });
  const files = [...call.files].map(
    ([name, file]) => `"arg.${name}": open(${JSON.stringify(file.name)}, "rb")`,
  );
  const parts = [
    JSON.stringify(urlOf(call)),
    files.length
      ? `data={"request": json.dumps(request)},\n    files={${files.join(", ")}}`
      : "json=request",
    storedKey() && `headers={"Authorization": "Bearer " + os.environ["CLSERVE_KEY"]}`,
  ];
  const imports = [
    files.length && "json",
    storedKey() && "os",
    generated.size && "numpy as np",
    "requests",
  ];
  return `${imports.flatMap((name) => (name ? `import ${name}\n` : [])).join("")}
source = """\\
${source.replace(/\\|"(?="|$)/g, "\\$&")}"""
${generated.has("random") ? "rng = np.random.default_rng(0)\n" : ""}request = ${request}
reply = requests.post(
    ${parts.filter(Boolean).join(",\n    ")},
)
if not reply.ok:
    raise RuntimeError(reply.text)
print(reply.json())
`;
}

/**
 * Shows code, and copies it. Browsers give no clipboard to plain HTTP from another machine, so the
 * text is selected as well.
 *
 * @param {string} title
 * @param {string} code
 */
export async function offer(title, code) {
  const dialog = byId("snippet", HTMLDialogElement);
  const text = byId("snippet-text", HTMLTextAreaElement);
  const status = byId("snippet-status", HTMLOutputElement);
  byId("snippet-title", HTMLElement).textContent = title;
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
