// The new image, with the latest ones beside it and a button for another like it.

import { defineApp, type ViewProps } from "chapplin";
import { useToolCall } from "chapplin/preact";
import { useEffect, useState } from "preact/hooks";
import { Gallery, Note, Waiting } from "./gallery";
import type { Entry, tool } from "./generate.rs";

export const app = defineApp<typeof tool>({ ui: View });

function View({ input, partialInput, output, pending, error, cancelled }: ViewProps<typeof tool>) {
  if (pending) return <Waiting prompt={(input ?? partialInput)?.arguments.prompt} />;
  if (cancelled) return <Note>Cancelled.</Note>;
  if (error) return <Note failed>{error}</Note>;
  const image = output?.structuredContent;
  if (!image) return <Note>The host did not pass the image on.</Note>;
  return <Studio key={image.uri} first={image} />;
}

function Studio({ first }: { first: Entry }) {
  const recent = useToolCall("search_images");
  const generate = useToolCall("generate_image");
  const [made, setMade] = useState([first]);
  const [percent, setPercent] = useState(0);
  useEffect(() => void recent.call({ limit: 6 }), [recent.call]);

  async function vary({ prompt, model, width, height, settings }: Entry) {
    setPercent(0);
    const result = await generate.call(
      { ...settings, seed: undefined, prompt, model, width, height },
      { onprogress: ({ progress }) => setPercent(Math.floor(progress)) },
    );
    const image = result?.structuredContent;
    if (image) setMade((made) => [image, ...made]);
  }

  const others = recent.data?.images.filter(({ uri }) => !made.some((it) => it.uri === uri));
  return (
    <Gallery
      images={[...made, ...(others ?? [])]}
      error={generate.error}
      actions={(image) => (
        <button type="button" disabled={generate.pending} onClick={() => vary(image)}>
          {generate.pending ? `Generating… ${percent}%` : "Make another"}
        </button>
      )}
    />
  );
}
