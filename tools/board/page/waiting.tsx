import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { spelledName } from "../../../src/text/plain.ts";
import type { WaitingItem } from "../plan_view.ts";
import { DialogButton } from "./action_dialog.tsx";
import { AnswerDialog, GoOnDialog, QuestionText } from "./gate_dialogs.tsx";
import { Badge, Copyable, LongList, Prose, Section } from "./parts.tsx";
import { addressOf, addressOfTask } from "./route.ts";
import { Shell } from "./shell.ts";
import type { Tone } from "./states.ts";

const KINDS: Record<WaitingItem["kind"], [Tone, string]> = {
  stop: ["bad", "Stopped"],
  gate: ["bad", "Gate"],
  review: ["review", "Review"],
  "human-action": ["bad", "Question"],
  approval: ["review", "Approve"],
  manual: ["idle", "Manual"],
};

export function WaitingList({ items }: { items: WaitingItem[] }): VNode | null {
  return items.length === 0 ? null : (
    <Section title="Waiting for you">
      <LongList class="card rows" items={items}>
        {(item) => <WaitingRow key={`${item.name} ${item.file}`} {...item} />}
      </LongList>
    </Section>
  );
}

function WaitingRow(item: WaitingItem): VNode {
  const { kind, name, hito, why, question } = item;
  const [tone, word] = KINDS[kind];
  const href = hito && (kind === "review" ? addressOf({ hito, view: "review" }) : addressOfTask(name));
  return (
    <div class="waiting">
      <Badge tone={tone}>{word}</Badge>
      <div>
        {href ? <a class="name" href={href}>{spelledName(name)}</a> : <span class="name">{spelledName(name)}</span>}
        {question ? <QuestionText {...question} /> : (
          <p class="muted">
            <Prose text={why} />
          </p>
        )}
      </div>
      <WayOn {...item} />
    </div>
  );
}

function WayOn({ kind, name, hito, file, next, question, seen }: WaitingItem): VNode {
  if (!useContext(Shell).isReadOnly) {
    if (kind === "review") return <a class="button primary" href={addressOf({ hito, view: "review" })}>Review</a>;
    if (question) {
      return (
        <DialogButton emphasis="primary" dialog={<AnswerDialog task={name} question={question} />}>Answer</DialogButton>
      );
    }
    if (seen) {
      return <DialogButton emphasis="primary" dialog={<GoOnDialog file={file} seen={seen} />}>Go on</DialogButton>;
    }
  }
  return next.startsWith("ops ") ? <Copyable command={next} /> : (
    <span class="muted">
      <Prose text={next} />
    </span>
  );
}
