import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { State } from "../../../src/plan/milestone.ts";
import { spelledOut } from "../../../src/text/plain.ts";
import { addressOf, type Route } from "./route.ts";
import { STATES, type Tone } from "./states.ts";

const BATCH = 50;

export type Parent<Props = unknown> = Props & { children?: ComponentChildren };

export function Section({ title, aside, children }: Parent<{ title: string; aside?: ComponentChildren }>): VNode {
  return (
    <section aria-label={title}>
      <div class="heading">
        <h2>{title}</h2>
        {aside && <div class="muted">{aside}</div>}
      </div>
      {children}
    </section>
  );
}

export function Badge({ tone, children }: Parent<{ tone: Tone }>): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** A message as the command words it, with its labelled lines in two columns. */
export function Notice(
  { text = "", tone = "bad", dismiss }: { text?: string; tone?: Tone; dismiss?(): void },
): VNode | null {
  const [summary, ...rows] = spelledOut(text).split(/\n {2}(?=\S+(?: \S+)* {2})/);
  return !summary ? null : (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {dismiss && <button type="button" class="quiet" aria-label="Dismiss" onClick={dismiss}>×</button>}
      <p>
        <Prose text={summary} />
      </p>
      {rows.map((row) => {
        const [lead = "", label] = /^(.+?) {2,}/.exec(row) ?? [];
        return (
          <dl key={row}>
            <dt>{label}</dt>
            <dd>{row.slice(lead.length).replaceAll(`\n  ${" ".repeat(lead.length)}`, "\n")}</dd>
          </dl>
        );
      })}
    </div>
  );
}

export function Legend({ entries }: { entries: readonly { tone: Tone; word: string }[] }): VNode {
  return <ul class="legend">{entries.map(({ tone, word }) => <li key={word} class={tone}>{word}</li>)}</ul>;
}

export function TabLink({ to, isCurrent, children }: Parent<{ to: Route; isCurrent: boolean }>): VNode {
  return <a href={addressOf(to)} aria-current={isCurrent ? "page" : undefined}>{children}</a>;
}

/** Text with its Markdown code spans, and nothing else, as code. */
export function Prose({ text }: { text: string }): VNode {
  const parts = spelledOut(text).split(/(`+)([^\n]+?)\1(?!`)/);
  return <>{parts.map((part, index) => [part, null, <code key={index}>{part}</code>][index % 3])}</>;
}

export function ProgressBar({ counts }: { counts: Record<State, number> }): VNode {
  const boxes = (["x", "~", ">", " "] as const).filter((box) => counts[box] > 0);
  const label = boxes.map((box) => `${counts[box]} ${STATES[box].word}`).join(", ") || "no subtasks";
  return (
    <span class="progress">
      <span class="bar" role="img" aria-label={label} title={label}>
        {boxes.map((box) => <span key={box} class={STATES[box].tone} style={{ flexGrow: counts[box] }} />)}
      </span>
      <span class="count">{counts.x + counts["~"]}/{boxes.reduce((sum, box) => sum + counts[box], 0)}</span>
    </span>
  );
}

export function Copyable({ command }: { command: string }): VNode {
  const [word, setWord] = useState("Copy");
  const code = useRef<HTMLElement>(null);
  function select(): void {
    if (code.current) getSelection()?.selectAllChildren(code.current);
    setWord("Selected");
  }
  return (
    <span class="command">
      <code ref={code}>{command}</code>
      <button
        type="button"
        aria-label={`Copy: ${command}`}
        aria-live="polite"
        onClick={() => navigator.clipboard.writeText(command).then(() => setWord("Copied"), select)}
        onBlur={() => setWord("Copy")}
      >
        {word}
      </button>
    </span>
  );
}

interface LongListProps<Item> {
  class?: string;
  items: readonly Item[];
  children(item: Item): VNode;
}

/** The first of many items, with a button for more, which leads the keyboard to the first new one. */
export function LongList<Item>({ class: name, items, children: draw }: LongListProps<Item>): VNode {
  const [shown, setShown] = useState(BATCH);
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (shown > BATCH) list.current?.children[shown - 4 * BATCH]?.querySelector<HTMLElement>("a, button")?.focus();
  }, [shown]);
  return (
    <div class={name} ref={list}>
      {items.slice(0, shown).map(draw)}
      {items.length > shown && (
        <p key="more" class="more">
          <button type="button" onClick={() => setShown(shown + 4 * BATCH)}>
            Show more ({(items.length - shown).toLocaleString("en")} left)
          </button>
        </p>
      )}
    </div>
  );
}
