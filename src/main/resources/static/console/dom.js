/**
 * Makes an element. Strings among the children become text, never markup.
 *
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">>} [properties]
 * @param {...(Node | string)} children
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) {
    throw new Error(`The page has no ${type.name} #${id}`);
  }
  return found;
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 */
export function button(label, onclick) {
  return element("button", { type: "button", onclick }, label);
}

/**
 * Marks one of a row of buttons as the chosen one.
 *
 * @param {Element} row
 * @param {string} label
 */
export function press(row, label) {
  for (const each of row.children) {
    each.ariaPressed = String(each.textContent === label);
  }
}

/**
 * Gives a parent these children, but keeps the nodes that it already has, so that a redraw moves
 * neither the focus nor a selection. Elements are matched by tag and id.
 *
 * @param {Element} parent
 * @param {Node[]} children
 */
export function redraw(parent, children) {
  /** @param {Node} node */
  const keyOf = (node) => `${node.nodeName}#${node instanceof Element ? node.id : ""}`;
  const wanted = new Set(children.map(keyOf));
  for (const old of [...parent.childNodes].filter((node) => !wanted.has(keyOf(node)))) {
    old.remove();
  }
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    if (!old || keyOf(old) !== keyOf(child)) {
      parent.insertBefore(child, old ?? null);
    } else if (old instanceof HTMLElement && child instanceof HTMLElement) {
      for (const { name, value } of child.attributes) {
        old.setAttribute(name, value);
      }
      old.onclick = child.onclick;
      redraw(old, [...child.childNodes]);
    } else if (old.nodeValue !== child.nodeValue) {
      old.nodeValue = child.nodeValue;
    }
  });
  for (const surplus of [...parent.childNodes].slice(children.length)) {
    surplus.remove();
  }
}

/**
 * Says something above the panes, where it replaces no result.
 *
 * @param {string} text nothing to take the last one away
 */
export function warn(text) {
  const notice = element("p", { className: "notice" }, text);
  const parts = text ? [notice, button("Dismiss", () => warn(""))] : [];
  byId("alert", HTMLElement).replaceChildren(...parts);
}

/**
 * Marks one control of a form as the one at fault, and unfolds it.
 *
 * @param {HTMLElement} form
 * @param {Element | null} culprit
 */
export function blame(form, culprit) {
  for (const control of form.querySelectorAll("input, textarea, select")) {
    control.ariaInvalid = String(control === culprit);
  }
  culprit?.closest("details")?.toggleAttribute("open", true);
}

/**
 * @param {HTMLElement} target
 * @param {(file: File) => unknown} take
 */
export function acceptDrops(target, take) {
  /** @param {DragEvent} event */
  const handle = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
    target.classList.toggle("dropping", event.type === "dragover");
    const { files } = event.dataTransfer;
    if (event.type === "drop" && files.length === 1) {
      take(files[0]);
    } else if (event.type === "drop") {
      warn(`Drop one file at a time, not ${files.length}.`);
    }
  };
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    target.addEventListener(type, handle, { capture: true });
  }
}
