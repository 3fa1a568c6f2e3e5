import type { VNode } from "preact";
import { plural } from "../../../src/text/plain.ts";
import type { LineView, MilestoneCard } from "../line_view.ts";
import { Badge, Copyable, Legend, LongList, ProgressBar, Prose, Section } from "./parts.tsx";
import { addressOf } from "./route.ts";
import { STATES, type Tone } from "./states.ts";

const TONES: Record<LineView["state"], Tone> = {
  halted: "review",
  broken: "bad",
  paused: "review",
  running: "busy",
  killed: "bad",
  failed: "bad",
  "out of budget": "review",
  ready: "idle",
  blocked: "bad",
  finished: "good",
};
const NEED_A_RUN: LineView["state"][] = ["killed", "failed", "out of budget", "ready"];
/** Past this many, a line's finished milestones are folded away. */
const FINISHED_SHOWN = 3;

export function Lines({ lines }: { lines: LineView[] }): VNode {
  return lines.length === 0
    ? (
      <div class="card empty">
        <p>There is no milestone yet.</p>
        <Copyable command="ops milestone init <name>" />
      </div>
    )
    : (
      <Section title="Lines" aside={<Legend entries={[STATES.x, STATES["~"], STATES[">"]]} />}>
        <div class="grid">{lines.map((line) => <LineCard key={line.line} {...line} />)}</div>
      </Section>
    );
}

function LineCard({ line, state, notes, milestones }: LineView): VNode {
  const isFinished = ({ state }: MilestoneCard): boolean => state === "accepted" || state === "cancelled";
  const finished = milestones.filter(isFinished);
  const isFolded = finished.length > FINISHED_SHOWN;
  return (
    <article class="card padded line" aria-label={`Line ${line}`}>
      <div class="heading">
        <h3>{line}</h3>
        <Badge tone={TONES[state]}>{state}</Badge>
      </div>
      {notes.map((note) => (
        <p key={note} class="muted">
          <Prose text={note} />
        </p>
      ))}
      <MilestoneLinks cards={isFolded ? milestones.filter((card) => !isFinished(card)) : milestones} />
      {isFolded && (
        <details>
          <summary class="muted">{plural(finished.length, "finished milestone")}</summary>
          <MilestoneLinks cards={finished} />
        </details>
      )}
      {NEED_A_RUN.includes(state) && <Copyable command={`ops autobuild ${line}`} />}
    </article>
  );
}

function MilestoneLinks({ cards }: { cards: MilestoneCard[] }): VNode {
  return (
    <LongList class="milestones" items={cards}>
      {({ hito, name, state, counts }) => (
        <div key={hito}>
          <a class={`${state}-milestone`} href={addressOf({ hito, view: state === "review" ? "review" : "graph" })}>
            <span class="name">{name}</span>
            <ProgressBar counts={counts} />
          </a>
        </div>
      )}
    </LongList>
  );
}
