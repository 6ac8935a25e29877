// The page's theme: the system's, until the user picks one.

import { Cell, watchAll } from "./cell.js";
import { setting } from "./storage.js";

export const themeChoice = setting("theme", ["system", "light", "dark"]);
export const theme = new Cell(/** @type {"light" | "dark"} */ ("light"));

const systemDark = matchMedia("(prefers-color-scheme: dark)");
systemDark.addEventListener("change", apply);
watchAll([themeChoice], apply);

function apply() {
  const system = systemDark.matches ? "dark" : "light";
  theme.value = themeChoice.value === "system" ? system : themeChoice.value;
  document.documentElement.style.colorScheme = theme.value;
}
