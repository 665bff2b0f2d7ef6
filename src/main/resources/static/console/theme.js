// Light or dark: as the system is, until the user chooses.
import { byId } from "./dom.js";

const STORED = "clserve.theme";

export function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const toggle = byId("theme", HTMLButtonElement);
  const isDark = () =>
    (localStorage.getItem(STORED) ?? (system.matches ? "dark" : "light")) === "dark";
  const apply = () => {
    // Swagger UI's style sheet knows this class too.
    document.documentElement.className = isDark() ? "dark-mode" : "light-mode";
    toggle.textContent = isDark() ? "Light" : "Dark";
  };
  toggle.onclick = () => {
    localStorage.setItem(STORED, isDark() ? "light" : "dark");
    apply();
  };
  system.onchange = apply;
  apply();
}
