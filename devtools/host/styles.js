// The style variables that the host offers a view: every one that the specification names.

/** @import { McpUiStyles } from "@modelcontextprotocol/ext-apps" */

/** Each colour for the light theme, then for the dark. */
const COLOURS = {
  background: {
    primary: ["#ffffff", "#1c1b1a"],
    secondary: ["#f7f6f4", "#242321"],
    tertiary: ["#eeece8", "#2f2d2b"],
    inverse: ["#1f1d1a", "#f1efeb"],
    ghost: ["#ffffff00", "#1c1b1a00"],
    info: ["#e9f1fc", "#1b2a40"],
    danger: ["#fdeeec", "#3a1f1c"],
    success: ["#e8f5ec", "#18301f"],
    warning: ["#fcf4e0", "#352a12"],
    disabled: ["#f1f0ed", "#272624"],
  },
  text: {
    primary: ["#1f1d1a", "#f1efeb"],
    secondary: ["#5c5851", "#b7b2a9"],
    tertiary: ["#736e66", "#959088"],
    inverse: ["#ffffff", "#1c1b1a"],
    ghost: ["#736e66", "#959088"],
    info: ["#1f5fb8", "#8ab8f5"],
    danger: ["#b92f22", "#f59a8f"],
    success: ["#1d7a3e", "#7ed39a"],
    warning: ["#8a5c00", "#e9c067"],
    disabled: ["#aaa59c", "#66625c"],
  },
  border: {
    primary: ["#d9d5ce", "#44413d"],
    secondary: ["#e7e4df", "#33312e"],
    tertiary: ["#f0eeea", "#2a2826"],
    inverse: ["#44413d", "#d9d5ce"],
    ghost: ["#ffffff00", "#1c1b1a00"],
    info: ["#a9c6ee", "#34558a"],
    danger: ["#f0b8b1", "#743630"],
    success: ["#a8d8b7", "#2d6340"],
    warning: ["#e8cf94", "#6b5320"],
    disabled: ["#eeece8", "#2f2d2b"],
  },
  ring: {
    primary: ["#1f1d1a", "#f1efeb"],
    secondary: ["#736e66", "#959088"],
    inverse: ["#ffffff", "#1c1b1a"],
    info: ["#2f74d6", "#6ba4f0"],
    danger: ["#d64233", "#ee7b6d"],
    success: ["#27964e", "#5cc37e"],
    warning: ["#c08614", "#dcaa3f"],
  },
};

/** Size and line height, in pixels. */
const TYPE_SCALE = {
  "text-xs": [12, 16],
  "text-sm": [14, 20],
  "text-md": [16, 24],
  "text-lg": [18, 26],
  "heading-xs": [12, 16],
  "heading-sm": [14, 20],
  "heading-md": [16, 22],
  "heading-lg": [20, 26],
  "heading-xl": [24, 30],
  "heading-2xl": [28, 34],
  "heading-3xl": [36, 42],
};

const OTHERS = {
  "--font-sans": "Inter, system-ui, sans-serif",
  "--font-mono": "ui-monospace, Menlo, Consolas, monospace",
  "--font-weight-normal": "400",
  "--font-weight-medium": "500",
  "--font-weight-semibold": "600",
  "--font-weight-bold": "700",
  "--border-radius-xs": "4px",
  "--border-radius-sm": "6px",
  "--border-radius-md": "8px",
  "--border-radius-lg": "10px",
  "--border-radius-xl": "12px",
  "--border-radius-full": "9999px",
  "--border-width-regular": "1px",
  "--shadow-hairline": "0 0 0 1px #0000000f",
  "--shadow-sm": "0 1px 2px #00000014",
  "--shadow-md": "0 4px 12px #0000001a",
  "--shadow-lg": "0 12px 32px #00000024",
};

/** @param {"light" | "dark"} theme */
export function styleVariables(theme) {
  const colours = Object.entries(COLOURS).flatMap(([group, roles]) =>
    Object.entries(roles).map(([role, [light, dark]]) => [
      `--color-${group}-${role}`,
      theme === "dark" ? dark : light,
    ]),
  );
  const type = Object.entries(TYPE_SCALE).flatMap(([name, [size, lineHeight]]) => [
    [`--font-${name}-size`, `${size}px`],
    [`--font-${name}-line-height`, `${lineHeight}px`],
  ]);
  return /** @type {McpUiStyles} */ ({ ...Object.fromEntries([...colours, ...type]), ...OTHERS });
}
