// What a view may import besides code. Everything is inlined; an image or a font is a `data:` URL.
// biome-ignore-all format: a table, with a line for each kind of file

declare module "*.module.css" { const classes: Readonly<Record<string, string>>; export default classes; }
declare module "*.css" {}
declare module "*.avif" { const url: string; export default url; }
declare module "*.gif" { const url: string; export default url; }
declare module "*.ico" { const url: string; export default url; }
declare module "*.jpeg" { const url: string; export default url; }
declare module "*.jpg" { const url: string; export default url; }
declare module "*.png" { const url: string; export default url; }
declare module "*.svg" { const url: string; export default url; }
declare module "*.webp" { const url: string; export default url; }
declare module "*.mp3" { const url: string; export default url; }
declare module "*.mp4" { const url: string; export default url; }
declare module "*.ogg" { const url: string; export default url; }
declare module "*.wav" { const url: string; export default url; }
declare module "*.webm" { const url: string; export default url; }
declare module "*.otf" { const url: string; export default url; }
declare module "*.ttf" { const url: string; export default url; }
declare module "*.woff" { const url: string; export default url; }
declare module "*.woff2" { const url: string; export default url; }
declare module "*.txt" { const text: string; export default text; }
declare module "*?raw" { const text: string; export default text; }
declare module "*?url" { const url: string; export default url; }
declare module "*?inline" { const inlined: string; export default inlined; }

// The same declarations as Vite's, so that the two merge.
interface ImportMetaEnv {
  BASE_URL: string;
  MODE: string;
  DEV: boolean;
  PROD: boolean;
  SSR: boolean;
}

interface ImportMeta {
  readonly env: ImportMetaEnv;
}
