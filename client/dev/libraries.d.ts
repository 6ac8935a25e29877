// The refresh libraries ship no types.

declare module "react-refresh/runtime" {
  const runtime: {
    injectIntoGlobalHook(global: object): void;
    register(type: unknown, id: string): void;
    createSignatureFunctionForTransform(): unknown;
    performReactRefresh(): void;
  };
  export default runtime;
}

declare module "@prefresh/core" {}

declare module "@prefresh/utils" {
  export function flush(): void;
}

declare const __PREFRESH__: {
  register(type: unknown, id: string): void;
  sign(type: unknown, key: unknown, reset: unknown, hooks: unknown, status: string): string;
};
