// The source editor, with diagnostics and findings on their lines and in a list below it.
/** @import { Diagnostic } from "./types.js" */
import { problemOf } from "./api.js";
import { acceptDrops, button, byId, element, warn } from "./dom.js";
import { readSource } from "./files.js";

/** @type {typeof import("ace-builds")} */
const ace = Reflect.get(window, "ace");

const SCALARS = "char uchar short ushort int uint long ulong half float double".split(" ");
const OPENCL = {
  "storage.modifier.opencl":
    "kernel global local constant private generic read_only write_only read_write"
      .split(" ")
      .flatMap((word) => [word, `__${word}`])
      .concat("__attribute__")
      .join("|"),
  "storage.type.opencl": SCALARS.flatMap((type) => ["", 2, 3, 4, 8, 16].map((n) => type + n))
    .concat("size_t ptrdiff_t sampler_t event_t image1d_t image2d_t image3d_t".split(" "))
    .concat("image1d_array_t", "image2d_array_t")
    .join("|"),
};

export class Editor {
  #ace;
  #list = byId("messages", HTMLElement);
  /** @type {number[]} */
  #markers = [];
  #isLoading = false;

  /** @param {(source: string) => void} onEdit */
  constructor(onEdit) {
    ace.config.set("useStrictCSP", true);
    const mode = new (ace.require("ace/mode/c_cpp").Mode)();
    mode.$highlightRuleConfig = OPENCL;
    this.#ace = ace.edit("editor", {
      tabSize: 2,
      showPrintMargin: false,
      showFoldWidgets: false,
      // Or else it closes brackets and quotes, which those who type their own then have twice.
      behavioursEnabled: false,
      enableKeyboardAccessibility: true,
    });
    // editor.css is the theme, in light and dark.
    this.#ace.setTheme(/** @type {never} */ ({ cssClass: "ace-clserve" }));
    this.#ace.session.setMode(mode);
    this.#ace.renderer.setScrollMargin(8, 8, 0, 0);
    this.#ace.on("change", () => this.#isLoading || onEdit(this.#ace.getValue()));
    acceptDrops(this.#ace.container, (file) =>
      readSource(file).then(
        (source) => this.#ace.setValue(source, -1),
        (failure) => warn(problemOf(failure).detail),
      ),
    );
  }

  /**
   * Shows another tab's edit, which can be undone here.
   *
   * @param {string} source
   */
  follow(source) {
    if (source !== this.#ace.getValue()) {
      const cursor = this.#ace.getCursorPosition();
      this.#isLoading = true;
      this.#ace.setValue(source, -1);
      this.#ace.moveCursorToPosition(cursor);
      this.#isLoading = false;
    }
  }

  /** @param {string} source */
  load(source) {
    this.#isLoading = true;
    this.#ace.session.setValue(source);
    this.#ace.session.setScrollTop(-8);
    this.#isLoading = false;
    this.mark([]);
  }

  /** @param {Diagnostic[]} messages */
  mark(messages) {
    const session = this.#ace.session;
    const own = messages.filter(({ file, line }) => file === "source" && line > 0);
    session.setAnnotations(
      own.map(({ line, severity, message }) => ({
        row: line - 1,
        type: severity === "note" ? "info" : severity,
        text: message,
      })),
    );
    for (const marker of this.#markers) {
      session.removeMarker(marker);
    }
    this.#markers = own.map(({ line, severity }) =>
      session.addMarker(new ace.Range(line - 1, 0, line - 1, 1), `marked ${severity}`, "fullLine"),
    );
    this.#list.replaceChildren(
      ...messages.map((each) => {
        const place = own.includes(each)
          ? button(`line ${each.line}`, () => this.#goTo(each.line))
          : element("b", {}, each.line ? `${each.file}:${each.line}` : (each.file ?? ""));
        const text = element("span", {}, each.message);
        return element("li", { className: each.severity }, place, text);
      }),
    );
  }

  /** @param {number} line */
  #goTo(line) {
    this.#ace.gotoLine(line, 0, false);
    this.#ace.focus();
  }
}
