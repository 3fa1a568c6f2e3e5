import { Fragment, type VNode } from "preact";
import { useContext, useMemo, useRef, useState } from "preact/hooks";
import type { ChangedFile } from "../../../src/review/changed_files.ts";
import { pathsOf } from "../../../src/review/file_text.ts";
import { groupBy } from "../../../src/text/group_by.ts";
import { clip, plural } from "../../../src/text/plain.ts";
import type { LineComment } from "../review_notes.ts";
import { CommentCard, CommentForm, type CommentPlace } from "./comments.tsx";
import { type CodePiece, highlighter } from "./highlight.ts";
import { useNear } from "./near.ts";
import { counterpart, type Fold, type PatchLine, readPatch, withFolds } from "./patch_lines.ts";
import { Reviewing } from "./reviewing.ts";
import { Shell } from "./shell.ts";

export const ROW_PX = 20;
/** Rows are drawn this many at a time, while the reader is near. */
const CHUNK = 100;
const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

/** What the rows of one patch share. */
interface Sheet {
  isSplit: boolean;
  piecesOf(line: PatchLine): CodePiece[];
  /** What goes under a line: its comments, and the form for a new one. */
  under(line: PatchLine): VNode[];
  comment?(line: PatchLine, button: HTMLElement): void;
  unfold(fold: Fold): void;
}

export function Patch({ patch, file, subtask }: { patch: string; file: ChangedFile; subtask?: string }): VNode {
  const [review, { isReadOnly }] = [useContext(Reviewing), useContext(Shell)];
  const lines = useMemo(() => readPatch(patch), [patch]);
  const piecesOf = useMemo(() => highlighter(file.path, lines), [lines]);
  const [unfolded, setUnfolded] = useState<Fold[]>([]);
  const [writing, setWriting] = useState<{ at: PatchLine; place: CommentPlace }>();
  // The patch may change under a comment that is being written.
  const writingAt = useMemo(() => writing && counterpart(lines, writing.at), [lines, writing]);
  const [region, opener] = [useRef<HTMLDivElement>(null), useRef<HTMLElement>(undefined)];
  const comments = review.comments.filter(({ path }) => path === file.path);
  // A file that is all new or all gone has only one side.
  const isSplit = review.isSplit && !file.blobs.includes(null);

  const chunks = useMemo(() => {
    const anchorOf = ({ before = 0, after }: PatchLine): Pick<LineComment, "blob" | "line" | "isRemoved"> => (
      { blob: file.blobs[after ? 1 : 0] ?? "", line: after ?? before, isRemoved: !after }
    );
    const keyOf = ({ blob, line, isRemoved }: ReturnType<typeof anchorOf>): string => `${blob} ${line} ${isRemoved}`;
    const written = groupBy(comments, keyOf);
    function endWriting(): void {
      setWriting(undefined);
      opener.current?.focus({ preventScroll: true });
    }
    const sheet: Sheet = {
      ...{ isSplit, piecesOf },
      under(line) {
        const own = (written.get(keyOf(anchorOf(line))) ?? []).map((one) => <CommentCard key={one.id} comment={one} />);
        if (!writing || line !== writingAt) return own;
        return [...own, <CommentForm key={keyOf(writing.place)} place={writing.place} onEnd={endWriting} />];
      },
      comment: isReadOnly ? undefined : (line, button) => {
        opener.current = button;
        setWriting({ at: line, place: { ...anchorOf(line), path: file.path, code: clip(line.text, 200), subtask } });
      },
      unfold(fold) {
        region.current?.focus({ preventScroll: true });
        setUnfolded([...unfolded, fold]);
      },
    };
    const pinned = (line: PatchLine): boolean => line === writingAt || written.has(keyOf(anchorOf(line)));
    const rows = withFolds(lines, { unfolded, pinned }).filter((row) =>
      !(isSplit && row.kind === "added" && row.partner)
    );
    return [...groupBy(rows, ({ index }) => Math.floor(index / CHUNK))]
      .map(([key, own], place) => <Chunk key={key} rows={own} sheet={sheet} isFirst={place === 0} />);
  }, [lines, unfolded, writing, isSplit, isReadOnly, JSON.stringify(comments)]);

  const notes = patch.match(/^(old|new) mode .*/gm)?.join(", ");
  const digits = Math.max(lines.at(-1)?.before ?? 0, lines.at(-1)?.after ?? 0, lines.length, 100).toString().length;
  return (
    <div
      class={`patch ${isSplit ? "split" : "unified"}`}
      style={{ "--digits": digits }}
      ref={region}
      tabindex={0}
      role="region"
      aria-label={`Patch of ${pathsOf(file)}`}
      onKeyDown={moveByArrows}
    >
      {(notes || lines.length === 0) && <p class="aside">{notes ?? "No line changed."}</p>}
      {chunks}
    </div>
  );
}

/** A patch is one stop for Tab, however long it is. Within it, the arrows go from line to line. */
function moveByArrows(event: KeyboardEvent): void {
  const [step, region, target] = [STEPS[event.key], event.currentTarget as HTMLElement, event.target as HTMLElement];
  const stops = step ? [...region.querySelectorAll<HTMLElement>("button.number")] : [];
  if (!step || (target !== region && !stops.includes(target))) return;
  const isInView = (stop: HTMLElement): boolean => stop.getBoundingClientRect().top > 6 * ROW_PX;
  const next = target === region ? stops.find(isInView) ?? stops[0] : stops[stops.indexOf(target) + step];
  if (next) event.preventDefault();
  next?.focus();
}

function Chunk({ rows, sheet, isFirst }: { rows: (PatchLine | Fold)[]; sheet: Sheet; isFirst: boolean }): VNode {
  const { ref, isNear, lastHeight = rows.length * ROW_PX } = useNear(isFirst);
  // Far off it is plain text, which the browser's own search finds.
  const plain = (): string =>
    rows.flatMap((row) =>
      row.kind === "fold" ? [""] : [row.text + (sheet.isSplit && row.partner ? `\t${row.partner.text}` : "")]
    ).join("\n");
  return (
    <div
      ref={ref}
      class={isNear ? undefined : "far"}
      style={isNear ? undefined : { height: `${lastHeight}px` }}
    >
      {isNear
        ? rows.map((row) => <Fragment key={`${row.kind} ${row.index}`}>{drawRow(row, sheet)}</Fragment>)
        : plain()}
    </div>
  );
}

function drawRow(row: PatchLine | Fold, sheet: Sheet): VNode {
  if (row.kind === "fold") {
    return (
      <button type="button" class="aside" onClick={() => sheet.unfold(row)}>
        Show {plural(row.count, "unchanged line")}
      </button>
    );
  }
  const [left, right] = [row.kind === "added" ? undefined : row, row.kind === "removed" ? row.partner : row];
  const shown = sheet.isSplit && row.partner ? [row, row.partner] : [row];
  return (
    <>
      {row.followsGap && <p class="aside">More unchanged lines are left out.</p>}
      {sheet.isSplit
        ? (
          <div class="row">
            {drawNumber(left, "before", sheet)}
            {drawCode(left, sheet)}
            {drawNumber(right, "after", sheet)}
            {drawCode(right, sheet)}
          </div>
        )
        : (
          <div class="row">
            {drawNumber(row, "before", sheet)}
            {drawNumber(row, "after", sheet)}
            {drawCode(row, sheet)}
          </div>
        )}
      {shown.map(sheet.under)}
    </>
  );
}

function drawNumber(line: PatchLine | undefined, side: "before" | "after", { comment }: Sheet): VNode {
  const [number, classes] = [line?.[side], `number ${line?.kind ?? "blank"}`];
  const isRemoved = line?.kind === "removed";
  if (!line || !comment || isRemoved !== (side === "before")) return <span class={classes}>{number}</span>;
  return (
    <button
      type="button"
      class={classes}
      tabindex={-1}
      aria-label={`Comment on ${isRemoved ? "removed " : ""}line ${number}`}
      onClick={({ currentTarget }) => comment(line, currentTarget)}
    >
      {number}
    </button>
  );
}

function drawCode(line: PatchLine | undefined, { piecesOf }: Sheet): VNode {
  const pieces = line ? piecesOf(line) : [];
  return (
    <span class={`code ${line?.kind ?? "blank"} ${line?.lacksLineEnd ? "unended" : ""}`}>
      {pieces.map(({ text, classes }, index) => classes ? <span key={index} class={classes}>{text}</span> : text)}
    </span>
  );
}
