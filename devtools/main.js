// The dev page: an MCP client of the user's server, and an MCP Apps host for its views.

import { h } from "./lib/dom.js";
import { currentPage } from "./pages/router.js";
import { followTasks } from "./pages/tasks.js";
import { followCatalog } from "./server/catalog.js";
import { finishSignIn } from "./server/oauth.js";
import { followStatus } from "./server/status.js";
import { buildProblems } from "./ui/build.js";
import { sidebar } from "./ui/sidebar.js";

const main = h("main", { tabindex: -1 }, buildProblems(), currentPage());
document.body.append(
  sidebar(() => {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }),
  main,
);

await finishSignIn();
followCatalog();
followTasks();
followStatus();
