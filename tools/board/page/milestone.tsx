import type { VNode } from "preact";
import { spelledName } from "../../../src/text/plain.ts";
import { Graph } from "./graph.tsx";
import { useQuery } from "./live.ts";
import { Badge, Notice, ProgressBar, TabLink } from "./parts.tsx";
import { Review } from "./review.tsx";
import type { Route } from "./route.ts";
import { SubtaskPage } from "./subtask.tsx";

const BADGES = {
  open: undefined,
  review: <Badge tone="review">waits for review</Badge>,
  accepted: <Badge tone="good">accepted</Badge>,
  cancelled: <Badge tone="gone">cancelled</Badge>,
};

export function MilestonePage({ hito, view, id, page }: Route & { hito: string }): VNode {
  const { data: milestone, problem } = useQuery("milestone", { hito }, { follows: "plan" });
  if (!milestone) return <Notice text={problem} />;
  const { name, line, state, objective, counts } = milestone;
  const shown = view === "review" || (view === "subtask" && id) ? view : "graph";
  return (
    <div class={`page ${shown}-page`}>
      <div class="head">
        <p class="muted">line {line} / {spelledName(hito)}</p>
        <div class="heading">
          <h1>{name}</h1>
          {BADGES[state]}
          <ProgressBar counts={counts} />
        </div>
        {objective && <p class="muted">{objective}</p>}
        <nav class="tabs" aria-label="Views of this milestone">
          <TabLink to={{ hito, view: "graph" }} isCurrent={shown === "graph"}>Graph</TabLink>
          <TabLink to={{ hito, view: "review" }} isCurrent={shown === "review"}>Review</TabLink>
          {shown === "subtask" && <TabLink to={{ hito, view, id }} isCurrent>Subtask {id}</TabLink>}
        </nav>
      </div>
      {shown === "graph" && <Graph hito={hito} page={page} />}
      {shown === "review" && <Review hito={hito} id={id} />}
      {shown === "subtask" && <SubtaskPage key={id} hito={hito} id={id ?? ""} />}
    </div>
  );
}
