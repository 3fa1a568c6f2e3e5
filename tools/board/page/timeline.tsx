import { Fragment, type VNode } from "preact";
import { formatDuration } from "../../../src/text/format.ts";
import type { ClaimView, RunView } from "../runs_view.ts";
import { toneOf } from "./claims.tsx";
import { Legend, Notice, Section } from "./parts.tsx";
import { addressOfTask, numberOf } from "./route.ts";

const LEGEND = [
  { tone: "think", word: "plan or review" },
  { tone: "busy", word: "build" },
  { tone: "good", word: "checks" },
  { tone: "bad", word: "failed" },
  { tone: "idle", word: "waiting" },
] as const;

export function Timeline({ isLive, state, lines, summary, endings, claims }: RunView): VNode {
  return (
    <Section title={`${isLive ? "Run" : "Last run"} on ${lines.join(", ")}`} aside={`${state} · ${summary}`}>
      <div class="card padded stack">
        {endings.map(({ text, isFailure }) => isFailure ? <Notice key={text} text={text} /> : <p key={text}>{text}</p>)}
        {claims.length > 0 ? <Lanes claims={claims} /> : isLive && <p class="muted">It has claimed nothing yet.</p>}
      </div>
    </Section>
  );
}

function Lanes({ claims }: { claims: ClaimView[] }): VNode {
  const start = Math.min(...claims.map(({ start }) => start));
  const length = Math.max(1, ...claims.map(({ end }) => end - start));
  // A queued subtask has given its worker to the next, so a row for each worker would overlap.
  const lanes: ClaimView[][] = [];
  for (const claim of claims) {
    const lane = lanes.find((lane) => (lane.at(-1)?.end ?? 0) <= claim.start);
    if (lane) lane.push(claim);
    else lanes.push([claim]);
  }
  const clock = (part: number): string =>
    new Date(start + part * length).toLocaleTimeString([], {
      timeStyle: length < 600_000 ? "medium" : "short",
      hourCycle: "h23",
    });
  return (
    <div>
      <div class="timeline">
        {lanes.map((lane, index) => (
          <Fragment key={index}>
            <span class="muted">Job {index + 1}</span>
            <div class="track">
              {lane.map((claim) => <ClaimBar key={claim.token} claim={claim} origin={start} length={length} />)}
            </div>
          </Fragment>
        ))}
        <span />
        <div class="axis muted">{[0, 0.5, 1].map((part) => <span key={part}>{clock(part)}</span>)}</div>
      </div>
      <Legend entries={LEGEND} />
    </div>
  );
}

function ClaimBar({ claim, origin, length }: { claim: ClaimView; origin: number; length: number }): VNode {
  const { task, title, outcome, spans, start, end } = claim;
  const label = `${task} ${title}: ${outcome}, ${formatDuration(end - start)}`;
  const style = { left: `${100 * (start - origin) / length}%`, width: `${100 * (end - start) / length}%` };
  return (
    <a class="claim" href={addressOfTask(task)} title={label} aria-label={label} style={style}>
      <span class="label">{numberOf(task)} {title}</span>
      <span class="bar">
        {spans.map((span, index) => (
          <span key={index} class={toneOf(span)} style={{ flexGrow: span.end - span.start + 1 }} />
        ))}
      </span>
    </a>
  );
}
