//! Every stored image, as a resource.

use chapplin::prelude::*;

use crate::download;
use crate::image::{Image, ImageId, URI_TEMPLATE};
use crate::store::Store;

#[derive(Deserialize, JsonSchema)]
struct Variables {
    id: String,
}

pub fn resource() -> Resource {
    define_resource("image", URI_TEMPLATE, read)
        .title("Generated image")
        .description("An image that generate_image made, by its UUID")
        .list(list)
}

/// The handler gives bytes. The runtime adds the URI, and does the base64.
async fn read(Variables { id }: Variables, cx: Ctx) -> Result<Contents> {
    let unknown =
        || Error::not_found("there is no such image: search_images finds the stored ones");
    let id = ImageId::parse(&id).ok_or_else(unknown)?;
    let (image, bytes) = cx.state::<Store>()?.read(id).await?.ok_or_else(unknown)?;

    let contents = Contents::blob(bytes).mime_type(image.format.mime_type());
    // Contents have no field for either of these, and clients drop the fields they do not know.
    let contents = contents.meta("description", image.description());
    Ok(match download::url(&cx, &image) {
        Some(url) => contents.meta("downloadUrl", url),
        None => contents,
    })
}

async fn list(cx: Ctx) -> Result<Vec<ResourceLink>> {
    let images = cx.state::<Store>()?.list().await?;
    Ok(images.iter().map(Image::link).collect())
}
