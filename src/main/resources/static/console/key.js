// The key's field. Requests use the key as soon as it is typed.
import { storedKey, storeKey } from "./api.js";
import { byId } from "./dom.js";

/** @param {() => unknown} onEntered once the user is done with the field */
export function startKey(onEntered) {
  const field = byId("key", HTMLInputElement);
  let entered = storedKey();
  let isClicking = false;
  const enter = () => {
    entered = storedKey();
    onEntered();
  };
  const leave = () => isClicking || storedKey() === entered || enter();
  field.value = entered;
  field.oninput = () => {
    storeKey(field.value);
    field.ariaInvalid = "false";
  };
  field.addEventListener("keydown", (event) => event.key === "Enter" && enter());
  field.onblur = leave;
  // The click that ends the typing goes first: the page must not move under it, nor act before it.
  addEventListener("pointerdown", () => {
    isClicking = true;
  });
  for (const type of ["click", "pointercancel", "contextmenu", "keydown"]) {
    addEventListener(type, () => {
      isClicking = false;
      if (document.activeElement !== field) {
        leave();
      }
    });
  }
}
