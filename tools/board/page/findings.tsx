// What a reviewer reads before the diffs.
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import type { Packet, PacketEntry } from "../../../src/review/packet.ts";
import { DialogButton } from "./action_dialog.tsx";
import { FileDiff } from "./file_diff.tsx";
import { Badge, Copyable, LongList, Prose, Section } from "./parts.tsx";
import { addressOf } from "./route.ts";
import { Shell } from "./shell.ts";
import { type Deciding, FollowUpDialog } from "./work_dialogs.tsx";

export const PLACES: Record<PacketEntry["place"], VNode | undefined> = {
  line: undefined,
  existed: <Badge tone="bad">said to exist already</Badge>,
  base: <Badge tone="good">in the base</Badge>,
  elsewhere: <Badge tone="idle">no commit</Badge>,
  lost: <Badge tone="bad">not on the line</Badge>,
};

export function Findings({ packet, seen }: Deciding): VNode {
  const { hito, closingFailure } = packet;
  const { isReadOnly } = useContext(Shell);
  const summary = ({ id, title, summary, place }: PacketEntry): VNode => (
    <div key={id} class="padded">
      <a class="name" href={addressOf({ hito, view: "review", id })}>{id} {title}</a> {PLACES[place]}
      {summary && (
        <p>
          <Prose text={summary} />
        </p>
      )}
    </div>
  );
  const followUp = ({ id, text, command }: Packet["followUps"][number]): VNode => (
    <div key={id + text} class="padded heading">
      <p>
        <span class="muted">{id}</span> <Prose text={text} />
      </p>
      {isReadOnly
        ? <Copyable command={command} />
        : <DialogButton dialog={<FollowUpDialog {...{ hito, seen, text }} />}>Add to the plan</DialogButton>}
    </div>
  );
  return (
    <>
      <Finding title="Acceptance criteria" items={packet.criteria} draw={criterion} />
      <Finding
        isAlert
        title="The closing checks are red"
        items={closingFailure ? [{ text: closingFailure }] : []}
        draw={note}
      />
      <Finding
        isAlert
        title="Checks that it broke on purpose"
        aside="as an audit found"
        items={packet.audits}
        draw={note}
      />
      <Finding isAlert title="New files that an ignore rule kept out" items={packet.hidden} draw={note} />
      <Finding
        isAlert
        title="Commits by hand that it leaves on the line"
        aside="behind other work"
        items={packet.leftBehind}
        draw={note}
      />
      <Finding isAlert title="Flaky checks" items={packet.flakes} draw={note} />
      <Finding title="Agents' summaries" items={packet.subtasks} draw={summary} />
      <Flagged title="Changed workflows and instructions" packet={packet} flag="isSensitive" />
      <Flagged title="Changed tests and files of the checks" packet={packet} flag="isAlteredTest" />
      <Finding title="Follow-ups that agents propose" items={packet.followUps} draw={followUp} />
      <Finding title="Hosts that builds asked for" items={packet.hosts} draw={note} />
    </>
  );
}

interface FindingProps<Item> {
  title: string;
  aside?: string;
  isAlert?: boolean;
  items: readonly Item[];
  draw(item: Item): VNode;
}

function Finding<Item>({ title, aside, isAlert, items, draw }: FindingProps<Item>): VNode | null {
  return items.length === 0 ? null : (
    <Section title={title} aside={aside}>
      <LongList class={`card rows ${isAlert ? "flagged" : ""}`} items={items}>{draw}</LongList>
    </Section>
  );
}

function Flagged(
  { title, packet, flag }: { title: string; packet: Packet; flag: "isSensitive" | "isAlteredTest" },
): VNode {
  const items = [...packet.subtasks, ...packet.otherCommits].flatMap(({ id, commit, files }) =>
    files.filter((file) => file[flag]).map((file) => ({ file, commit, subtask: id }))
  );
  const draw = (item: (typeof items)[number]): VNode => {
    const by = item.subtask ?? item.commit;
    return <FileDiff key={`${by} ${item.file.path}`} {...item} by={by} startsOpen={false} />;
  };
  return <Finding isAlert title={title} aside="read these first" items={items} draw={draw} />;
}

function criterion({ text, isMet, evidence }: Packet["criteria"][number]): VNode {
  return (
    <div key={text} class="padded criterion">
      <Badge tone={isMet === null ? "idle" : isMet ? "good" : "bad"}>
        {isMet === null ? "not tried" : isMet ? "met" : "not met"}
      </Badge>
      <div>
        <p>
          <Prose text={text} />
        </p>
        <p class="muted">
          <Prose text={evidence} />
        </p>
      </div>
    </div>
  );
}

function note({ id, text }: { id?: string; text: string }): VNode {
  return (
    <p key={`${id} ${text}`} class="padded">
      {id && <span class="muted">{`${id} `}</span>}
      <Prose text={text} />
    </p>
  );
}
