// Stands in for a project's generated types, so that `client/` can be checked by itself.

declare module "chapplin:register" {
  export interface Register {
    tools: Record<string, { input: unknown; output: unknown; meta: unknown; readOnly: true }>;
  }
}
