// Applies the host's theme, style variables and fonts to the document.

import { addEventListener } from "./events.ts";

export function followTheme(): void {
  const root = document.documentElement;
  const fonts = document.head.appendChild(document.createElement("style"));
  let applied: string[] = [];

  addEventListener("hostcontextchanged", ({ theme, locale, styles }) => {
    // `base.css` derives `color-scheme` from this, so that a view's own CSS can overrule it.
    if (theme) root.dataset.theme = theme;
    if (locale) root.lang = locale;
    if (styles?.css?.fonts !== undefined) fonts.textContent = styles.css.fonts;
    if (styles?.variables) {
      for (const name of applied) root.style.removeProperty(name);
      applied = Object.keys(styles.variables);
      for (const [name, value] of Object.entries(styles.variables)) {
        root.style.setProperty(name, value ?? null);
      }
    }
  });
}
