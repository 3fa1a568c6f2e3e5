import type { VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import { formatCost, formatDuration, localMinute } from "../../../src/text/format.ts";
import { oneLine, shellWord } from "../../../src/text/plain.ts";
import type { ClaimView } from "../runs_view.ts";
import type { SubtaskView } from "../subtask_view.ts";
import { DialogButton } from "./action_dialog.tsx";
import { ClaimBadge, ClaimOutput, doingIn, toneOf, waitText } from "./claims.tsx";
import { Segments } from "./fields.tsx";
import { AnswerDialog, QuestionText } from "./gate_dialogs.tsx";
import { useQuery } from "./live.ts";
import { Badge, Copyable, Notice, Prose, Section } from "./parts.tsx";
import { addressOf } from "./route.ts";
import { Shell } from "./shell.ts";
import { lookOf } from "./states.ts";
import { CancelDialog } from "./work_dialogs.tsx";

export function SubtaskPage({ hito, id }: { hito: string; id: string }): VNode {
  const { data: subtask, problem } = useQuery("subtask", { hito, id }, { follows: "plan" });
  const { data: claims } = useQuery("attempts", { task: `${hito}/${id}` }, { follows: "runs" });
  return (
    <>
      <Notice text={problem} />
      {subtask && <Description {...subtask} />}
      {subtask && claims && (
        <Section title="Attempts">
          {claims.length === 0 && <p class="card empty muted">No run on this machine has a log of it.</p>}
          {claims.map((claim, index) => (
            <ClaimCard key={claim.token} claim={claim} isLatest={index === claims.length - 1} />
          ))}
        </Section>
      )}
    </>
  );
}

function Description(subtask: SubtaskView): VNode {
  const { hito, id, title, text, state, phase, question, seen, reworks } = subtask;
  const [{ tone, word }, { isReadOnly }] = [lookOf(subtask), useContext(Shell)];
  const spans = (words: string[]): string => words.map((word) => `\`\` ${word} \`\``).join("\n");
  const facts = Object.entries({
    Phase: phase,
    "Done when": text.startsWith(title) ? text.slice(title.length).replace(/^[\s—:]+/, "") : text,
    Notes: subtask.notes,
    "Its own checks": spans(subtask.checks),
    "May change": spans(subtask.allowed),
    Plan: subtask.plan,
    "Agent's summary": subtask.summary,
    History: subtask.history.join("\n"),
    Commit: subtask.commit ?? "",
  }).filter(([, text]) => text);
  return (
    <article class="card padded stack">
      <div class="heading">
        <h2>
          <span class="muted">{id}</span> {title} <Badge tone={tone}>{word}</Badge>
        </h2>
        <div class="buttons">
          {(state === "~" || state === "x") && (
            <a class="button" href={addressOf({ hito, view: "review", id })}>Read its diff</a>
          )}
          {state !== "x" && state !== "-" && (
            <DialogButton dialog={<CancelDialog {...{ hito, id, seen, reworks }} />}>Cancel subtask</DialogButton>
          )}
          {question && (
            <DialogButton emphasis="primary" dialog={<AnswerDialog task={`${hito}/${id}`} question={question} />}>
              Answer
            </DialogButton>
          )}
        </div>
      </div>
      {question && <QuestionText {...question} />}
      {question && isReadOnly && <Copyable command={`ops resolve ${shellWord(question.file)} --note "your answer"`} />}
      {facts.length > 0 && (
        <dl class="facts">
          {facts.map(([label, text]) => (
            <div key={label}>
              <dt class="muted">{label}</dt>
              <dd class="written">
                <Prose text={text} />
              </dd>
            </div>
          ))}
        </dl>
      )}
    </article>
  );
}

function ClaimCard({ claim, isLatest }: { claim: ClaimView; isLatest: boolean }): VNode {
  const { run, start, spans, why, keptRef, hasActivity } = claim;
  const [kind, setKind] = useState(isLatest ? hasActivity ? "activity" : "log" : "");
  const kinds = { ...hasActivity && { activity: "Activity" }, log: "Output" };
  return (
    <article class="card padded stack attempts">
      <div class="heading">
        <h3>
          {localMinute(new Date(start))} <span class="muted">run {run}</span>
        </h3>
        <ClaimBadge {...claim} />
      </div>
      {why && (
        <p>
          <Prose text={oneLine(why)} />
          {keptRef && <span class="muted">{` · work kept at ${keptRef}`}</span>}
        </p>
      )}
      <ol class="phases">
        {spans.map((span, index) => (
          <li key={index} class={toneOf(span)}>
            <b>{span.attempt !== spans[index - 1]?.attempt && `Attempt ${span.attempt}`}</b>
            <span class="phase">{doingIn(span)}</span>
            <span class="muted">
              {[formatDuration(span.end - span.start), span.cost && formatCost(span.cost)].filter(Boolean).join(" · ")}
            </span>
            <span class={span.failure ? "failure" : "muted"}>
              <Prose
                text={oneLine(span.failure ? `failed: ${span.failure}` : waitText(span) ?? span.notes.join("; "))}
              />
            </span>
          </li>
        ))}
      </ol>
      <Segments label="What to show" options={kinds} value={kind} set={(own) => setKind(own === kind ? "" : own)} />
      {kind && <ClaimOutput key={kind} claim={claim} kind={kind} />}
    </article>
  );
}
