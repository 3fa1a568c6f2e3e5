import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { PlanView } from "../plan_view.ts";
import type { ClaimView } from "../runs_view.ts";
import { Lines } from "./lines.tsx";
import { useQuery } from "./live.ts";
import { Notice } from "./parts.tsx";
import { LandingQueues, Running } from "./running.tsx";
import { Timeline } from "./timeline.tsx";
import { WaitingList } from "./waiting.tsx";

export function Overview({ plan: { warnings, waiting, lines } }: { plan: PlanView }): VNode {
  return (
    <div class="page">
      <h1 class="unseen">Overview</h1>
      <Warnings texts={warnings} />
      <WaitingList items={waiting} />
      <Lines lines={lines} />
      <Runs />
    </div>
  );
}

function Warnings({ texts }: { texts: string[] }): VNode | null {
  const [dismissed, setDismissed] = useState<string[]>([]);
  const shown = texts.filter((text) => !dismissed.includes(text));
  return shown.length === 0 ? null : (
    <div class="stack">
      {shown.map((text) => <Notice key={text} text={text} dismiss={() => setDismissed([...dismissed, text])} />)}
    </div>
  );
}

function Runs(): VNode {
  const [held, setHeld] = useState<ClaimView[]>([]);
  const asked = { also: held.map(({ run }) => run).join(" ") };
  const { data: { runs = [], queues = [] } = {}, problem } = useQuery("runs", asked, {
    follows: "runs",
    keepsLast: true,
  });
  return (
    <>
      <Notice text={problem} />
      <Running claims={runs.flatMap(({ claims }) => claims)} held={held} setHeld={setHeld} />
      <LandingQueues queues={queues} />
      {runs.map((run) => <Timeline key={run.run} {...run} />)}
    </>
  );
}
