//! Folders are modules. This file's path name is `nested/deep`; its MCP name may not hold a slash.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("nested_deep", locate)
        .title("Nested")
        .description("Tell which Rust module this tool lives in")
        .read_only()
}

async fn locate(_: (), _cx: Ctx) -> Result<&'static str> {
    Ok(module_path!())
}
