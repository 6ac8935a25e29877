import { defineApp } from "chapplin";
import type { tool } from "./show.rs";
import { Detail } from "./ui/detail";
import { Waiting } from "./ui/parts";
import "./ui/style.css";

export const app = defineApp<typeof tool>({
  ui: (props) => {
    const issue = props.output?.structuredContent;
    return issue ? <Detail number={issue.number} first={issue} /> : <Waiting {...props} />;
  },
});
