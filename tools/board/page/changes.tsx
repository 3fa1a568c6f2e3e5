import type { VNode } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { ChangedFile } from "../../../src/review/changed_files.ts";
import type { PacketEntry } from "../../../src/review/packet.ts";
import { groupBy } from "../../../src/text/group_by.ts";
import { plural } from "../../../src/text/plain.ts";
import { DialogButton } from "./action_dialog.tsx";
import { Segments } from "./fields.tsx";
import { FileDiff } from "./file_diff.tsx";
import { PLACES } from "./findings.tsx";
import { useQuery } from "./live.ts";
import { Badge, LongList, Notice, Prose } from "./parts.tsx";
import { type Remembered, useRemembered } from "./remembered.ts";
import { changeOf, Reviewing } from "./reviewing.ts";
import { addressOf } from "./route.ts";
import { Shell } from "./shell.ts";
import { type Deciding, ReworkDialog } from "./work_dialogs.tsx";

interface ChangesProps {
  deciding: Deciding;
  /** Only this subtask's. */
  id?: string;
  /** The commits that came after the review was opened. */
  arrived: ReadonlySet<string>;
  layout: Remembered;
}

/** The diffs, by subtask or of the whole milestone. */
export function Changes({ deciding, id, arrived, layout }: ChangesProps): VNode | null {
  const { hito, subtasks, otherCommits } = deciding.packet;
  const scope = useRemembered("scope", "subtasks");
  const [startsOpen, setStartsOpen] = useState(true);
  const section = useRef<HTMLElement>(null);
  useEffect(() => {
    if (id) section.current?.scrollIntoView();
  }, [id]);
  function choose(wanted: string): void {
    if (wanted === "one") return;
    scope.set(wanted);
    if (id) location.hash = addressOf({ hito, view: "review" });
  }

  const entries = [...subtasks, ...otherCommits].filter((entry) => !id || entry.id === id);
  const scopes = { ...id && { one: `Only ${id}` }, subtasks: "By subtask", whole: "Whole milestone" };
  return subtasks.length + otherCommits.length === 0
    ? null
    : (
      <section aria-label="Changes" class="changes" ref={section}>
        <div class="heading">
          <h2>Changes</h2>
          <div class="buttons">
            <Segments label="What to compare" options={scopes} value={id ? "one" : scope.value} set={choose} />
            <Segments label="Layout" options={{ unified: "Unified", split: "Split" }} {...layout} />
            <button type="button" onClick={() => setStartsOpen(!startsOpen)}>
              {startsOpen ? "Fold all" : "Unfold all"}
            </button>
          </div>
        </div>
        {!id && scope.value === "whole" ? <Whole {...{ hito, entries, startsOpen }} /> : (
          <>
            <ReadCount files={entries.flatMap(({ files }) => files)} />
            <LongList class="stack entries" items={entries}>
              {(entry) => (
                <Entry
                  key={entry.id ?? entry.commit}
                  isNew={arrived.has(entry.commit ?? "")}
                  {...{ entry, deciding, startsOpen }}
                />
              )}
            </LongList>
          </>
        )}
      </section>
    );
}

function ReadCount({ files }: { files: ChangedFile[] }): VNode | null {
  const read = new Set(useContext(Reviewing).read);
  const count = files.filter((file) => read.has(changeOf(file))).length;
  return useContext(Shell).isReadOnly
    ? null
    : <p class="muted">{count} of {plural(files.length, "file")} read. Choose a line's number to comment on it.</p>;
}

function Whole({ hito, entries, startsOpen }: { hito: string; entries: PacketEntry[]; startsOpen: boolean }): VNode {
  const { data: { commit, since, files } = {}, problem } = useQuery("changes", { hito }, { follows: "plan" });
  const touches = groupBy(
    entries.flatMap(({ id, files }) => files.map(({ path }) => ({ id, path }))),
    ({ path }) => path,
  );
  const onlyAuthor = ({ path }: ChangedFile): string | undefined =>
    touches.get(path)?.length === 1 ? touches.get(path)?.[0]?.id : undefined;
  return (
    <>
      <Notice text={problem} />
      {files && <ReadCount files={files} />}
      {files?.length === 0 && <p class="card empty muted">Taken together, its commits change nothing.</p>}
      {files && files.length > 0 && (
        <LongList class="card rows" items={files}>
          {(file) => <FileDiff key={file.path} subtask={onlyAuthor(file)} {...{ file, commit, since, startsOpen }} />}
        </LongList>
      )}
    </>
  );
}

function Entry(
  { entry, deciding, isNew, startsOpen }: {
    entry: PacketEntry;
    deciding: Deciding;
    isNew: boolean;
    startsOpen: boolean;
  },
): VNode {
  const { id, title, place, commit, note, files, checks, attempts, history, cost, isApproved } = entry;
  const facts = [
    commit,
    note,
    attempts && plural(attempts, "attempt"),
    cost && `cost ${cost}`,
    `checks: ${checks ?? "none recorded"}`,
  ];
  return (
    <article class="card entry" aria-label={`${id ?? commit} ${title}`}>
      <div class="padded heading">
        <div>
          <h3>
            {id && <span class="muted">{`${id} `}</span>}
            {title} {id ? PLACES[place] : <Badge tone="review">no subtask's</Badge>}{" "}
            {isNew && <Badge tone="busy">new</Badge>}
          </h3>
          <p class="muted">
            <Prose text={facts.filter(Boolean).join(" · ")} />
          </p>
          {history.map((text, index) => (
            <p key={index} class="muted">
              <Prose text={text} />
            </p>
          ))}
        </div>
        {id && (
          <div class="buttons">
            <a class="button" href={addressOf({ hito: deciding.packet.hito, view: "subtask", id })}>Details</a>
            {!isApproved && <DialogButton dialog={<ReworkDialog {...deciding} id={id} />}>Send back {id}</DialogButton>}
          </div>
        )}
      </div>
      <LongList class="rows" items={files}>
        {(file) => <FileDiff key={file.path} subtask={id} {...{ file, commit, startsOpen }} />}
      </LongList>
    </article>
  );
}
