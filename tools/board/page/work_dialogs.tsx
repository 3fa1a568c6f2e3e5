import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Packet } from "../../../src/review/packet.ts";
import { plural } from "../../../src/text/plain.ts";
import { placeOf } from "../comment_text.ts";
import type { LineComment } from "../review_notes.ts";
import type { Seen } from "../seen.ts";
import { ActionDialog } from "./action_dialog.tsx";
import { Checkbox, TextField } from "./fields.tsx";
import { act } from "./live.ts";
import { useRemembered } from "./remembered.ts";

const TARGETS_OFFERED = 200;

export interface Deciding {
  packet: Packet;
  seen: Seen;
  comments: readonly LineComment[];
}

export function AcceptDialog({ packet, seen, comments }: Deciding): VNode {
  const { hito, base, obstacle, totals, criteria, state } = packet;
  const [words, setWords] = useState("");
  const unmet = criteria.filter(({ isMet }) => isMet === false).length;
  const request = { hito, seen, words, keepCode: Boolean(obstacle) };
  return (
    <ActionDialog title={`Accept ${hito}`} verb="Accept" run={(tell) => act("accept", request, tell)}>
      <p>
        {state === "merged"
          ? `${base} lacks none of its work, so this records your approval.`
          : `This checks ${plural(seen.commits.length, "commit")} (${
            plural(totals.files, "file")
          }) together with ${base}, and then merges. Nothing is pushed.`}
      </p>
      {obstacle && <p class="notice review">You take it as it is, although {obstacle.why}.</p>}
      {unmet > 0 && <p class="notice review">{unmet} of its {criteria.length} acceptance criteria not met.</p>}
      {comments.length > 0 && <p class="notice review">{plural(comments.length, "comment")} not sent back.</p>}
      <label class="field">
        <span>
          To approve, type <code>approve {hito}</code>
        </span>
        <input
          autofocus
          required
          autocomplete="off"
          autocapitalize="none"
          value={words}
          onInput={({ currentTarget }) => setWords(currentTarget.value)}
        />
      </label>
    </ActionDialog>
  );
}

/** Given an `id`, only the comments on that subtask go. */
export function ReworkDialog(
  { packet: { hito, subtasks }, seen, comments: all, id }: Deciding & { id?: string },
): VNode {
  const comments = id ? all.filter(({ subtask }) => subtask === id) : all;
  const waiting = subtasks.filter(({ isApproved }) => !isApproved);
  const about = new Set(comments.map(({ subtask }) => subtask));
  const only = id ?? waiting.find(({ id }) => about.size === 1 && about.has(id))?.id;
  const [target, setTarget] = useState(only ?? "");
  const text = useRemembered(`rework ${hito} ${id}`);
  const request = { hito, seen, id: target || undefined, text: text.value, comments: comments.map(({ id }) => id) };
  return (
    <ActionDialog title="Send back" verb="Send back" text={text} run={(tell) => act("rework", request, tell)}>
      <label class="field">
        <span>What goes back</span>
        <select value={target} onChange={({ currentTarget }) => setTarget(currentTarget.value)}>
          <option value="">The whole milestone</option>
          {waiting.filter(({ id }, index) => index < TARGETS_OFFERED || id === only).map(({ id, title }) => (
            <option key={id} value={id}>{id} {title}</option>
          ))}
        </select>
      </label>
      <TextField
        label={comments.length > 0 ? "What else to change" : "What to change"}
        text={text}
        isRequired={comments.length === 0}
      />
      {comments.length > 0 && (
        <ul class="card rows" aria-label="Comments that go with it">
          {comments.map((comment) => (
            <li key={comment.id} class="padded">
              <code>{placeOf(comment)}</code>
              <p class="written">{comment.text}</p>
            </li>
          ))}
        </ul>
      )}
    </ActionDialog>
  );
}

export function CancelDialog(
  { hito, id, seen, reworks = [] }: { hito: string; id?: string; seen: Seen; reworks?: string[] },
): VNode {
  const reason = useRemembered(`cancel ${hito} ${id}`);
  const [keepCode, setKeepCode] = useState(false);
  const request = { hito, id, seen, reason: reason.value, keepCode };
  return (
    <ActionDialog
      title={`Cancel ${id ? `${hito}/${id}` : `all of ${hito}`}`}
      verb={`Cancel the ${id ? "subtask" : "milestone"}`}
      emphasis="danger"
      text={reason}
      run={(tell) => act("cancel", request, tell)}
    >
      <p>
        {id ? "It won't be built." : "Every subtask that isn't approved is cancelled."}{" "}
        {reworks.length > 0 && `Its reworks go with it: ${reworks.join(", ")}. `}
        {seen.commits.length > 0 && "What a run built for it is reverted on the line, after the checks."}
      </p>
      <TextField label="Why, if you like" text={reason} />
      {seen.commits.length > 0 && (
        <Checkbox isOn={keepCode} set={setKeepCode}>Keep its code, and let that ship</Checkbox>
      )}
    </ActionDialog>
  );
}

export function FollowUpDialog({ hito, seen, text }: { hito: string; seen: Seen; text: string }): VNode {
  const subtask = useRemembered(`add ${hito} ${text}`, text);
  return (
    <ActionDialog
      title="Add a subtask"
      verb="Add"
      text={subtask}
      run={(tell) => act("add", { hito, seen, text: subtask.value }, tell)}
    >
      <p>It goes at the end of {hito}, which can then be accepted once that is built.</p>
      <TextField label="What to build" text={subtask} isRequired />
    </ActionDialog>
  );
}
