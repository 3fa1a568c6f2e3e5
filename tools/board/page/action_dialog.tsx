import type { VNode } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ActionNews } from "../stream_action.ts";
import { problemOf } from "./api.ts";
import { LogPane } from "./log_pane.tsx";
import { Notice, type Parent } from "./parts.tsx";
import type { Remembered } from "./remembered.ts";
import { Shell } from "./shell.ts";

type Emphasis = "primary" | "danger";

/** A board that only reads has none of these. */
export function DialogButton(
  { dialog, emphasis, children }: Parent<{ dialog: VNode; emphasis?: Emphasis }>,
): VNode | null {
  const { isReadOnly, open } = useContext(Shell);
  return isReadOnly ? null : <button type="button" class={emphasis} onClick={() => open(dialog)}>{children}</button>;
}

interface ActionDialogProps {
  title: string;
  verb: string;
  emphasis?: Emphasis;
  /** What was typed. It is kept until the action succeeds. */
  text?: Remembered;
  run(onNews: (news: ActionNews) => void): Promise<string>;
}

/** Asks for an action, shows what it prints as it goes, and then its result. Closing it doesn't end the action. */
export function ActionDialog(
  { title, verb, emphasis = "primary", text, run, children }: Parent<ActionDialogProps>,
): VNode {
  const { close, tell } = useContext(Shell);
  const [dialog, closer] = [useRef<HTMLDialogElement>(null), useRef<HTMLButtonElement>(null)];
  const [stage, setStage] = useState<{ isBusy?: boolean; result?: string; problem?: string }>({});
  const [news, setNews] = useState<ActionNews[]>([]);
  const { isBusy, result, problem } = stage;
  useLayoutEffect(() => dialog.current?.showModal(), []);
  useLayoutEffect(() => {
    if (isBusy || result || problem) closer.current?.focus();
  }, [stage]);

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    const told: ActionNews[] = [];
    setStage({ isBusy: true });
    setNews([]);
    try {
      const result = await run((one) => {
        told.push(one);
        setNews([...told]);
      });
      text?.forget();
      if (told.length === 0) dialog.current?.close();
      if (dialog.current?.open) setStage({ result });
      else tell(result, "good");
    } catch (error) {
      if (dialog.current?.open) setStage({ problem: problemOf(error) });
      else tell(problemOf(error), "bad");
    }
  }

  const textsOf = (wanted: ActionNews["type"]): string[] =>
    news.filter(({ type }) => type === wanted).map(({ text }) => text);
  const output = textsOf("output");
  return (
    <dialog
      ref={dialog}
      aria-label={title}
      onClose={({ currentTarget }) => currentTarget.isConnected && close()}
    >
      <form onSubmit={submit}>
        <h2>{title}</h2>
        {!result && <fieldset disabled={isBusy}>{children}</fieldset>}
        {output.length > 0 && <LogPane label="Output of the checks" parts={output} />}
        {textsOf("warning").map((text) => <Notice key={text} tone="review" text={text} />)}
        <Notice text={problem} />
        <Notice tone="good" text={result} />
        <div class="buttons">
          <button type="button" ref={closer} onClick={() => dialog.current?.close()}>
            {isBusy ? "Hide" : "Close"}
          </button>
          {!result && <button type="submit" class={emphasis} disabled={isBusy}>{isBusy ? "Working…" : verb}</button>}
        </div>
      </form>
    </dialog>
  );
}
