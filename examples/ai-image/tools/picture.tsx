// An image, read through the host as a resource: no bytes in the tool's result, and no CSP domain.

import { getApp } from "chapplin";
import { useEffect, useState } from "preact/hooks";
import type { Entry } from "./generate.rs";

/** An image never changes, so it is read once for its thumbnail, its large form and its download. */
const blobs = new Map<string, Promise<string>>();

export const mimeTypeOf = (image: Entry) => image.mime_type ?? "image/png";

/** The image in base64. */
export function readBlob(uri: string): Promise<string> {
  const blob = blobs.get(uri) ?? read(uri);
  blobs.set(uri, blob);
  blob.catch(() => blobs.delete(uri));
  return blob;
}

async function read(uri: string): Promise<string> {
  const [first] = (await getApp().readServerResource({ uri })).contents;
  if (!first || !("blob" in first)) throw new Error(`${uri} holds no image`);
  return first.blob;
}

export function Picture({ image }: { image: Entry }) {
  const { uri, prompt, width, height } = image;
  const [state, setState] = useState<{ blob?: string; failed?: boolean }>({});
  useEffect(() => {
    readBlob(uri).then(
      (blob) => setState({ blob }),
      () => setState({ failed: true }),
    );
  }, [uri]);

  if (state.blob) {
    const source = `data:${mimeTypeOf(image)};base64,${state.blob}`;
    return <img src={source} alt={prompt} width={width} height={height} />;
  }
  return (
    <span class="placeholder" style={{ aspectRatio: `${width} / ${height}` }}>
      {state.failed ? "Cannot be read" : "Loading…"}
    </span>
  );
}
