import type { VNode } from "preact";
import { useContext, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { ChangedFile } from "../../../src/review/changed_files.ts";
import { pathsOf, sizesOf } from "../../../src/review/file_text.ts";
import { imageType } from "../image_types.ts";
import { problemOf, searchOf } from "./api.ts";
import { Checkbox } from "./fields.tsx";
import { act, useQuery } from "./live.ts";
import { useNear } from "./near.ts";
import { Badge, Notice } from "./parts.tsx";
import { Patch, ROW_PX } from "./patch.tsx";
import { changeOf, Reviewing } from "./reviewing.ts";
import { Shell } from "./shell.ts";

/** A larger binary file would be too much to draw as text. */
const LARGEST_AS_TEXT = 1_000_000;

interface ShownChange {
  file: ChangedFile;
  commit?: string;
  since?: string;
  /** The subtask that a comment on it concerns. */
  subtask?: string;
}

export function LineCounts({ added, removed }: { added: number; removed: number }): VNode {
  return (
    <span class="counts">
      <span class="good">+{added}</span> <span class="bad">−{removed}</span>
    </span>
  );
}

/** A file's heading, which unfolds to its patch. One that is marked as read folds. */
export function FileDiff({ by, startsOpen, ...change }: ShownChange & { by?: string; startsOpen: boolean }): VNode {
  const [{ file }, { hito, read }, { isReadOnly }] = [change, useContext(Reviewing), useContext(Shell)];
  const isSavedAsRead = read.includes(changeOf(file));
  const [isRead, setRead] = useState(isSavedAsRead);
  const [isOpen, setOpen] = useState(startsOpen && !isRead);
  const [problem, setProblem] = useState<string>();
  const { ref, lastHeight } = useNear();
  const wasNear = lastHeight !== undefined;
  useLayoutEffect(() => setRead(isSavedAsRead), [isSavedAsRead]);
  useLayoutEffect(() => setOpen(startsOpen && !isRead), [startsOpen, isRead]);

  /** From far down a long file, folding it would otherwise land the reader somewhere past the next. */
  function keepInView(): void {
    const [whole, heading] = [ref.current, ref.current?.firstElementChild];
    if (whole && heading) scrollBy(0, whole.getBoundingClientRect().top - heading.getBoundingClientRect().top);
  }
  function toggle(): void {
    keepInView();
    setOpen(!isOpen);
  }
  function mark(isRead: boolean): void {
    keepInView();
    setRead(isRead);
    act("mark", { hito, change: changeOf(file), isRead }).then(() => setProblem(undefined), (error) => {
      setRead(!isRead);
      setProblem(problemOf(error));
    });
  }

  const { status, kind, isAlteredTest, isSensitive } = file;
  return (
    <div class="file" ref={ref} role="group" aria-label={pathsOf(file)}>
      <div class="file-heading">
        <button type="button" class="fold" aria-expanded={isOpen} onClick={toggle}>
          <code>{pathsOf(file)}</code>
        </button>
        <span class="muted remark">{by ? `${status} by ${by}` : status !== "changed" && status}</span>
        {kind && <Badge tone="review">{kind}</Badge>}
        {!by && (isAlteredTest || isSensitive) && (
          <Badge tone="review">{isAlteredTest ? "checks" : "instructions"}</Badge>
        )}
        {file.sizes ? <span class="counts muted">{sizesOf(file)}</span> : <LineCounts {...file} />}
        {!isReadOnly && <Checkbox isOn={isRead} set={mark}>Read</Checkbox>}
      </div>
      <Notice text={problem} />
      {isOpen && wasNear && imageType(file.path) && <Images {...file} />}
      {isOpen && !file.sizes && (wasNear ? <LoadedPatch {...change} /> : <Placeholder {...file} />)}
      {isOpen && file.sizes && !imageType(file.path) && <BinaryPatch {...change} />}
    </div>
  );
}

/** One NUL makes git call a file binary, and code still runs with one. */
function BinaryPatch(change: ShownChange): VNode | null {
  const [isWanted, setWanted] = useState(false);
  if (change.file.sizes?.some((size) => (size ?? 0) > LARGEST_AS_TEXT)) return null;
  return isWanted ? <LoadedPatch {...change} /> : (
    <div class="patch">
      <button type="button" class="aside" onClick={() => setWanted(true)}>Show as text</button>
    </div>
  );
}

function Placeholder({ added, removed }: ChangedFile): VNode {
  return <div class="patch" style={{ height: `${(added + removed + 2) * ROW_PX}px` }} />;
}

function LoadedPatch({ file, commit, since, subtask }: ShownChange): VNode {
  // A later commit that leaves this file alone doesn't make it load again.
  const asked = useMemo(() => ({ commit, since, path: file.path, from: file.from, blobs: file.blobs.join() }), [
    changeOf(file),
  ]);
  const { data: patch, problem } = useQuery("patch", asked, { keepsLast: true });
  if (patch !== undefined) return <Patch {...{ patch, file, subtask }} />;
  return problem ? <Notice text={problem} /> : <Placeholder {...file} />;
}

function Images({ path, from = path, blobs: [before, after] }: ChangedFile): VNode {
  const sides = [["Before", before, from], ["After", after, path]] as const;
  return (
    <div class="images">
      {sides.map(([label, blob, name]) =>
        blob && imageType(name) && (
          <figure key={label} class={label === "Before" ? "bad" : "good"}>
            <figcaption>{label}</figcaption>
            <img
              src={`image?${searchOf({ blob, path: name })}`}
              alt={`${pathsOf({ path: name })}, ${label.toLowerCase()}`}
            />
          </figure>
        )
      )}
    </div>
  );
}
