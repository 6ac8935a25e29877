// @ts-check
// The same tools on FastMCP, from PyPI: stateless, with JSON replies and no access log.

import path from "node:path";
import { pythonWithFastMcp } from "../../tests/support/tools.mjs";
import { range, workFolder, writeFiles } from "../support/files.mjs";

export const VERSION = "4.2.11";

/** @param {number} index */
const tool = (index) => `
class Output${index}(BaseModel):
    sum: int
    unit: str


@server.tool(description="Add two amounts")
async def add_${index}(a: Count, b: Count, unit: str) -> Output${index}:
    return Output${index}(sum=a + b + ${index}, unit=unit)
`;

/** @param {number} tools */
const main = (tools) => `import sys
from typing import Annotated

from fastmcp import FastMCP
from pydantic import BaseModel, Field

Count = Annotated[int, Field(ge=0, le=1000)]
server = FastMCP("bench")

${range(tools).map(tool).join("\n")}

server.run(
    transport="http",
    host="127.0.0.1",
    port=int(sys.argv[1]),
    stateless_http=True,
    json_response=True,
    show_banner=False,
    log_level="warning",
)
`;

/**
 * It has no build step, so this gives the command that serves.
 * @param {number} tools
 * @returns {Promise<import("./project.mjs").Project["serve"]>}
 */
export async function fastMcp(tools) {
  const python = await pythonWithFastMcp(VERSION);
  const root = path.join(workFolder, "fastmcp");
  writeFiles(root, { [`server_${tools}.py`]: main(tools) });
  return (port) => ({
    argv: [python, `server_${tools}.py`, `${port}`],
    cwd: root,
    env: { FASTMCP_CHECK_FOR_UPDATES: "off", FASTMCP_HOME: root },
  });
}
