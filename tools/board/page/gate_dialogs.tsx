import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { OpenQuestion } from "../subtask_view.ts";
import { ActionDialog } from "./action_dialog.tsx";
import { Checkbox, TextField } from "./fields.tsx";
import { act } from "./live.ts";
import { type Parent, Prose } from "./parts.tsx";
import { useRemembered } from "./remembered.ts";

export function QuestionText({ text }: OpenQuestion): VNode {
  return (
    <p class="question" tabindex={0}>
      <Prose text={text} />
    </p>
  );
}

export function AnswerDialog({ task, question }: { task: string; question: OpenQuestion }): VNode {
  const { file, seen } = question;
  const answer = useRemembered(`answer ${file}`);
  const [[isDecision, setDecision], [fresh, setFresh]] = [useState(false), useState(false)];
  const request = { file, seen, fresh, [isDecision ? "decision" : "note"]: answer.value };
  return (
    <ActionDialog
      title={`Answer ${task}`}
      verb="Answer"
      text={answer}
      run={(tell) => act("resolve", request, tell)}
    >
      <QuestionText {...question} />
      <TextField label="Your answer" text={answer} isRequired />
      <Checkbox isOn={isDecision} set={setDecision}>It holds for the whole milestone</Checkbox>
      <Checkbox isOn={fresh} set={setFresh}>Start again, without the work that was kept</Checkbox>
    </ActionDialog>
  );
}

export function GoOnDialog({ file, seen, children }: Parent<{ file: string; seen: string }>): VNode {
  const note = useRemembered(`note ${file}`);
  return (
    <ActionDialog
      title="Go on"
      verb="Go on"
      text={note}
      run={(tell) => act("resolve", { file, seen, note: note.value }, tell)}
    >
      <p>
        This opens <code>{file}</code>. {children} A run with <code>--watch</code>{" "}
        goes on by itself; any other has to be started again.
      </p>
      <TextField label="A remark, if any" text={note} />
    </ActionDialog>
  );
}

export function StopDialog(): VNode {
  const reason = useRemembered("stop");
  return (
    <ActionDialog
      title="Stop every line"
      verb="Stop"
      emphasis="danger"
      text={reason}
      run={(tell) => act("stop", { reason: reason.value }, tell)}
    >
      <p>Running agents are ended, their work is kept, and nothing lands until you go on.</p>
      <TextField label="Why, if you like" text={reason} />
    </ActionDialog>
  );
}
