// `.chapplin/vitest.config.js` maps this name to `../client/<ui>.ts`.

declare module "chapplin:framework" {
  export function init(app: object): () => void;
}
