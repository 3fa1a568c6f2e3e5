import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { PhaseSpan } from "../../../src/logs/account.ts";
import { PHASE_WORDS } from "../../../src/logs/wording.ts";
import { formatDuration, localMinute } from "../../../src/text/format.ts";
import type { ClaimView } from "../runs_view.ts";
import { useQuery } from "./live.ts";
import { LogPane } from "./log_pane.tsx";
import { Badge, Notice } from "./parts.tsx";
import type { Tone } from "./states.ts";

const PHASE_TONES: Record<PhaseSpan["phase"], Tone> = {
  ...{ plan: "think", review: "think", audit: "think", validate: "think", build: "busy", fix: "busy" },
  ...{ retest: "good", control: "good", verify: "good", land: "good" },
  ...{ prepare: "idle", pause: "idle", wait: "idle", queue: "idle" },
};
const OUTCOME_TONES: Record<ClaimView["outcome"], Tone> = {
  "in progress": "busy",
  landed: "good",
  validated: "good",
  released: "review",
  "cut short": "bad",
};

export function toneOf({ phase, failure }: PhaseSpan): Tone {
  return failure ? "bad" : PHASE_TONES[phase];
}

export function doingIn({ phase }: PhaseSpan): string {
  return phase === "wait" ? "waiting" : PHASE_WORDS[phase];
}

export function waitText({ until, notes }: PhaseSpan): string | undefined {
  return until ? `waits until ${localMinute(new Date(until))} because of ${notes[0]}` : undefined;
}

export function ClaimBadge({ outcome, spans, start, end }: ClaimView): VNode {
  const span = outcome === "in progress" ? spans.at(-1) : undefined;
  const doing = span ? doingIn(span) + (span.attempt > 1 ? `, attempt ${span.attempt}` : "") : outcome;
  return <Badge tone={span?.until ? "review" : OUTCOME_TONES[outcome]}>{doing} · {formatDuration(end - start)}</Badge>;
}

interface ClaimOutputProps {
  claim: ClaimView;
  kind: string;
  /** The byte to start at. A negative one counts from the end. */
  start?: number;
  onHold?(isHeld: boolean): void;
}

/** A claim's log, which asks only for what is new. Give it a key that changes with its kind. */
export function ClaimOutput({ claim: { run, token, task }, kind, start = 0, onHold }: ClaimOutputProps): VNode {
  const [{ from, parts }, setLog] = useState({ from: start, parts: [] as string[] });
  const { data, problem } = useQuery("output", { run, token, kind, from }, { follows: "runs" });
  useEffect(() => {
    if (!data || data.end === from) return;
    const text = parts.length > 0 ? data.text : data.text.trimStart();
    setLog({ from: data.end, parts: text ? [...parts, text] : parts });
  }, [data]);
  return (
    <>
      <LogPane label={`Output of ${task}`} parts={parts} onHold={onHold} />
      <Notice text={problem} />
    </>
  );
}
