import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ReviewNotes } from "../review_notes.ts";
import type { Seen } from "../seen.ts";
import type { AnswerTo } from "./api.ts";
import { Changes } from "./changes.tsx";
import { UnsentComments } from "./comments.tsx";
import { DecisionBar, OtherDecisions, Verdict } from "./decisions.tsx";
import { Findings } from "./findings.tsx";
import { useQuery } from "./live.ts";
import { Notice } from "./parts.tsx";
import { useRemembered } from "./remembered.ts";
import { Reviewing } from "./reviewing.ts";

const SPLITS_FROM_PX = 1100;

/** What the reader has taken into each review. It outlasts a look at another page. */
const included = new Map<string, Seen>();

export function Review({ hito, id }: { hito: string; id?: string }): VNode {
  const { data: packet, problem } = useQuery("packet", { hito }, { follows: "plan" });
  const { data: notes } = useQuery("notes", { hito }, { follows: "notes" });
  return (
    <>
      <Notice text={problem} />
      {packet && notes ? <OpenReview {...{ packet, notes, id }} /> : !problem && <p class="muted">Reading the work…</p>}
    </>
  );
}

function OpenReview({ packet, notes, id }: { packet: AnswerTo<"packet">; notes: ReviewNotes; id?: string }): VNode {
  const layout = useRemembered("layout", innerWidth >= SPLITS_FROM_PX ? "split" : "unified");
  const state = useMemo(() => ({ ...notes, hito: packet.hito, isSplit: layout.value === "split" }), [
    notes,
    layout.value,
  ]);
  // The page follows the work, so being on it isn't enough for a commit to count as seen: the reader has to say so.
  const [known, setKnown] = useState(included.get(packet.hito) ?? packet.seen);
  const [first] = useState(known);
  included.set(packet.hito, known);
  function since({ commits }: Seen): Set<string> {
    const earlier = new Set(commits);
    return new Set(packet.state === "accepted" ? [] : packet.seen.commits.filter((commit) => !earlier.has(commit)));
  }
  const unseen = since(known).size;
  const deciding = { packet, seen: unseen > 0 ? known : packet.seen, comments: notes.comments };
  return (
    <Reviewing.Provider value={state}>
      <DecisionBar {...deciding} unseen={unseen} acknowledge={() => setKnown(packet.seen)} />
      <Verdict {...packet} />
      <Findings {...deciding} />
      <Changes {...{ deciding, id, layout }} arrived={since(first)} />
      <UnsentComments />
      {unseen === 0 && <OtherDecisions {...deciding} seenGate={packet.seenGate} />}
    </Reviewing.Provider>
  );
}
