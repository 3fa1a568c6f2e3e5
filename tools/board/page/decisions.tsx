import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import type { Packet } from "../../../src/review/packet.ts";
import { formatDetails } from "../../../src/text/errors.ts";
import { plural, spelledName } from "../../../src/text/plain.ts";
import { DialogButton } from "./action_dialog.tsx";
import { LineCounts } from "./file_diff.tsx";
import { GoOnDialog } from "./gate_dialogs.tsx";
import { Copyable, Notice, Section } from "./parts.tsx";
import { Shell } from "./shell.ts";
import { AcceptDialog, CancelDialog, type Deciding, ReworkDialog } from "./work_dialogs.tsx";

export function DecisionBar(
  { unseen, acknowledge, ...deciding }: Deciding & { unseen: number; acknowledge(): void },
): VNode {
  const { packet: { state, obstacle, subtasks, branch, base, totals }, comments } = deciding;
  if (unseen > 0) {
    return (
      <div class="decision-bar review changed" role="status">
        <p>{plural(unseen, "new commit")} since you opened this</p>
        <button type="button" onClick={acknowledge}>Include in my review</button>
      </div>
    );
  }
  return (
    <div class="decision-bar">
      <p class="muted">
        <span class="wide">{`${branch} → ${base} · `}</span>
        {plural(totals.files, "file")} <LineCounts {...totals} />
        {totals.cost && <span class="wide">{` · cost ${totals.cost}`}</span>}
      </p>
      {subtasks.some(({ isApproved }) => !isApproved) && (
        <DialogButton dialog={<ReworkDialog {...deciding} />}>
          Send back{comments.length > 0 && ` (${comments.length})`}
        </DialogButton>
      )}
      {(state === "ready" || state === "merged" || obstacle?.orElse) && (
        <DialogButton emphasis={obstacle ? undefined : "primary"} dialog={<AcceptDialog {...deciding} />}>
          {obstacle ? "Accept as it is" : "Accept"}
        </DialogButton>
      )}
    </div>
  );
}

export function Verdict({ state, obstacle, base }: Packet): VNode | null {
  if (state === "accepted") return <Notice tone="good" text="It is accepted." />;
  if (state === "merged") {
    return <Notice tone="good" text={`${base} lacks none of its work; only the approval is missing.`} />;
  }
  if (!obstacle) return null;
  const details = formatDetails({ in: obstacle.files?.map(spelledName).join("\n"), "to go on": obstacle.wayOut });
  return <Notice tone="review" text={`It can't be accepted yet: ${obstacle.why}.${details}`} />;
}

export function OtherDecisions({ packet, seen, seenGate }: Deciding & { seenGate?: string }): VNode | null {
  const { hito, state, checkpoint, commands } = packet;
  const { isReadOnly } = useContext(Shell);
  return state === "accepted" || commands.length === 0
    ? null
    : (
      <Section title={isReadOnly ? "To decide, run one of these in a terminal" : "Other ways to go on"}>
        <div class="card padded stack">
          {!isReadOnly && (
            <div class="buttons start">
              {checkpoint && seenGate && (
                <DialogButton
                  dialog={
                    <GoOnDialog file={checkpoint.file} seen={seenGate}>
                      Nothing is merged, and {hito} still waits for your review.
                    </GoOnDialog>
                  }
                >
                  Go on without accepting
                </DialogButton>
              )}
              <DialogButton dialog={<CancelDialog hito={hito} seen={seen} />}>Cancel milestone</DialogButton>
            </div>
          )}
          <dl class="commands">
            {commands.map(({ label, command }) => (
              <div key={label}>
                <dt class="muted">{label}</dt>
                <dd>
                  <Copyable command={command} />
                </dd>
              </div>
            ))}
          </dl>
        </div>
      </Section>
    );
}
