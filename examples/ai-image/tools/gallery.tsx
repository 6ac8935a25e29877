// What both views show: one image at large, and the rest as thumbnails.

import { useApp } from "chapplin/preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Entry } from "./generate.rs";
import { mimeTypeOf, Picture, readBlob } from "./picture";
import "./gallery.css";

interface GalleryProps {
  images: Entry[];
  /** How many there are, if these are only the first. */
  total?: number;
  error?: string;
  actions?: (image: Entry) => ComponentChildren;
}

export function Gallery({ images, total = images.length, error, actions }: GalleryProps) {
  const newest = images[0];
  // A choice lasts until a new image arrives.
  const [choice, setChoice] = useState<{ uri: string; newest: string }>();
  if (!newest) return <Note>No image matches.</Note>;
  const chosen = choice?.newest === newest.uri && images.find(({ uri }) => uri === choice.uri);
  const shown = chosen || newest;

  return (
    <main>
      <figure>
        <div class="stage">
          <Picture key={shown.uri} image={shown} />
        </div>
        <figcaption>
          <div class="about">
            <h1 title={shown.prompt}>{shown.prompt}</h1>
            <p>{facts(shown).join(" · ")}</p>
          </div>
          <div class="actions">
            <Download key={shown.uri} image={shown} />
            {actions?.(shown)}
          </div>
        </figcaption>
      </figure>
      {error && (
        <p class="failed" role="alert">
          {error}
        </p>
      )}
      {shown.notice && <p class="notice">{shown.notice}</p>}
      {images.length > 1 && (
        <ul aria-label="Images">
          {images.map((image) => (
            <li key={image.uri}>
              <button
                type="button"
                class="thumbnail"
                title={image.prompt}
                aria-pressed={image === shown}
                onClick={() => setChoice({ uri: image.uri, newest: newest.uri })}
              >
                <Picture image={image} />
              </button>
            </li>
          ))}
        </ul>
      )}
      {total > images.length && (
        <p class="more">
          The newest {images.length} of {total}
        </p>
      )}
    </main>
  );
}

export function Waiting({ prompt }: { prompt: string | undefined }) {
  return (
    <main aria-busy="true">
      <div class="stage waiting">Generating…</div>
      <h1>{prompt}</h1>
    </main>
  );
}

export function Note({ failed, children }: { failed?: boolean; children: ComponentChildren }) {
  return (
    <main>
      <p class={failed ? "failed" : "note"} role={failed ? "alert" : "status"}>
        {children}
      </p>
    </main>
  );
}

/** A sandboxed frame cannot save a file, so the host is asked to. */
function Download({ image }: { image: Entry }) {
  const app = useApp();
  const [failed, setFailed] = useState(false);
  const { uri, id, download_url: url } = image;

  async function save() {
    if (url && !app.supports("downloadFile")) return app.openLink({ url });
    const mimeType = mimeTypeOf(image);
    const file = `file:///${id}.${mimeType.replace("image/", "")}`;
    const resource = { uri: file, mimeType, blob: await readBlob(uri) };
    return app.downloadFile({ contents: [{ type: "resource", resource }] });
  }

  async function onClick() {
    const result = await save().catch(() => ({ isError: true }));
    setFailed(result.isError === true);
  }

  if (!url && !app.supports("downloadFile")) return null;
  return (
    <button type="button" onClick={onClick}>
      {failed ? "Not saved: try again" : "Download"}
    </button>
  );
}

function facts({ model, width, height, settings, created_at }: Entry): string[] {
  const seed = settings.seed == null ? [] : [`seed ${settings.seed}`];
  const time = new Date(created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return [model, `${width} × ${height}`, ...seed, time];
}
