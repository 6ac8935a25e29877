// The shapes that the page receives from `chapplin dev` and from the user's server.

import type { Prompt, Resource, ResourceTemplateType, Tool } from "@modelcontextprotocol/client";

export type JsonObject = Record<string, unknown>;

export interface Diagnostic {
  severity: string;
  message: string;
  rendered: string;
  file: string | null;
  line: number | null;
  column: number | null;
}

/** `GET /api/server/status` */
export interface Status {
  status: "building" | "running" | "error";
  name: string;
  version: string;
  mcpUrl: string;
  publicUrl: string | null;
  sandboxUrl: string;
  generation: number;
  progress: { message: string; done: number | null; total: number | null } | null;
  diagnostics: Diagnostic[];
  output: string | null;
}

export type Kind = "tools" | "resources" | "prompts";

/** `GET /api/hosts` */
export interface HostGuides {
  keyVariable: string | null;
  hosts: HostGuide[];
}

export interface HostGuide {
  title: string;
  file: string | null;
  http: { command: string; snippet: string } | null;
  stdio: { command: string; snippet: string };
  link: string | null;
  nextStep: string;
}

/** `GET /api/files` */
export type Files = Record<Kind, { mcpName: string; relativePath: string; hasApp: boolean }[]>;

/** What the running server advertises. */
export interface Definitions {
  tools: Tool[];
  resources: (Resource | ResourceTemplateType)[];
  prompts: Prompt[];
}

/** A JSON-RPC message of any of the four kinds. */
export interface Message {
  jsonrpc?: string;
  id?: string | number;
  method?: string;
  params?: JsonObject;
  result?: JsonObject;
  error?: { code: number; message: string; data?: unknown };
}

/** The part of JSON Schema that forms understand. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  examples?: unknown[];
  const?: unknown;
  enum?: unknown[];
  enumNames?: string[];
  format?: string;
  minimum?: number;
  maximum?: number;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  patternProperties?: Record<string, Schema>;
  propertyNames?: Schema;
  pattern?: string;
  required?: string[];
  items?: Schema | Schema[];
  prefixItems?: Schema[];
  minItems?: number;
  maxItems?: number;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  "x-mcp-header"?: string;
}
