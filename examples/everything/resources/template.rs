//! A template that lists its instances and completes its variable.

use chapplin::prelude::*;

const KNOWN: [&str; 2] = ["123", "456"];

#[derive(Deserialize, JsonSchema)]
struct Variables {
    id: String,
}

pub fn resource() -> Resource {
    define_resource("template-data", "test://template/{id}/data", read)
        .description("Data by id")
        .mime_type("application/json")
        .list(list)
        .complete("id", complete)
}

async fn read(Variables { id }: Variables, _cx: Ctx) -> Result<Contents> {
    let data = format!("Data for ID: {id}");
    Contents::json(&json!({ "id": id, "templateTest": true, "data": data }))
}

async fn list(_cx: Ctx) -> Result<Vec<ResourceLink>> {
    let link = |id| {
        ResourceLink::new(format!("data-{id}"), format!("test://template/{id}/data"))
            .description(format!("The data of {id}"))
    };
    Ok(KNOWN.map(link).into())
}

async fn complete(typed: Partial, _cx: Ctx) -> Result<Vec<String>> {
    Ok(typed.filter(KNOWN))
}
