// The images that a search found.

import { defineApp } from "chapplin";
import { Gallery, Note } from "./gallery";
import type { tool } from "./search.rs";

export const app = defineApp<typeof tool>({
  ui: ({ output, pending, error, cancelled }) => {
    if (pending) return <Note>Searching…</Note>;
    if (cancelled) return <Note>Cancelled.</Note>;
    if (error) return <Note failed>{error}</Note>;
    const found = output?.structuredContent;
    if (!found) return <Note>The host did not pass the images on.</Note>;
    return <Gallery images={found.images} total={found.total} />;
  },
});
