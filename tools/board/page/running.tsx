import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Queued } from "../../../src/journal/queues.ts";
import type { ClaimView, RunsView } from "../runs_view.ts";
import { ClaimBadge, ClaimOutput, waitText } from "./claims.tsx";
import { Badge, Section } from "./parts.tsx";
import { addressOfTask, numberOf } from "./route.ts";
import type { Tone } from "./states.ts";

const OUTPUT_BYTES = 64_000;
const RUNS_COMMANDS = ["prepare", "fix", "verify", "retest", "control"];
const QUEUE_TONES: Record<Queued["state"], Tone> = {
  waiting: "idle",
  checking: "busy",
  green: "good",
  red: "bad",
  holding: "review",
  paused: "review",
};

interface RunningProps {
  claims: ClaimView[];
  /** Those whose output a reader has scrolled back in. */
  held: ClaimView[];
  setHeld(held: ClaimView[]): void;
}

/** The agents at work. One whose output is being read stays after it has ended. */
export function Running({ claims, held, setHeld }: RunningProps): VNode | null {
  const isHeld = ({ token }: ClaimView): boolean => held.some((other) => other.token === token);
  const shown = claims.filter((claim) => claim.outcome === "in progress" || isHeld(claim));
  function hold(claim: ClaimView, wanted: boolean): void {
    if (wanted === isHeld(claim)) return;
    setHeld(wanted ? [...held, claim] : held.filter(({ token }) => token !== claim.token));
  }
  return shown.length === 0 ? null : (
    <Section title="Running now">
      <div class="grid">
        {shown.map((claim) => (
          <AgentCard
            key={claim.token}
            claim={claim}
            isHeld={isHeld(claim)}
            hold={(wanted) => hold(claim, wanted)}
          />
        ))}
      </div>
    </Section>
  );
}

function AgentCard({ claim, isHeld, hold }: { claim: ClaimView; isHeld: boolean; hold(wanted: boolean): void }): VNode {
  const { task, title, spans, outcome, hasActivity } = claim;
  const [span, isBusy] = [spans.at(-1), outcome === "in progress"];
  const kind = useRef("log");
  if (!isHeld) kind.current = hasActivity && !RUNS_COMMANDS.includes(span?.phase ?? "prepare") ? "activity" : "log";
  return (
    <article class="card padded agent" aria-label={task}>
      <div class="heading">
        <h3>{title}</h3>
        <ClaimBadge {...claim} />
      </div>
      <p class="muted">
        <a href={addressOfTask(task)}>{task}</a> {isBusy && span && waitText(span)}
        {!isBusy && <button type="button" class="link" onClick={() => hold(false)}>Close</button>}
      </p>
      <ClaimOutput
        key={kind.current}
        claim={claim}
        kind={kind.current}
        start={-OUTPUT_BYTES}
        onHold={isBusy ? hold : undefined}
      />
    </article>
  );
}

export function LandingQueues({ queues }: Pick<RunsView, "queues">): VNode | null {
  return queues.length === 0 ? null : (
    <Section title="Landing queue" aside="the first lands next">
      <div class="card rows">
        {queues.map(({ line, entries }) => (
          <div key={line} class="padded queue">
            <h3>{line}</h3>
            <ol>
              {entries.map(({ task, state, by }, index) => (
                <li key={task ?? index}>
                  {task ? <a href={addressOfTask(task)} title={task}>{numberOf(task)}</a> : "the line"}
                  {by && ` of ${by}`} <Badge tone={QUEUE_TONES[state]}>{state}</Badge>
                </li>
              ))}
            </ol>
          </div>
        ))}
      </div>
    </Section>
  );
}
