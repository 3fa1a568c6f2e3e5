import { diffWordsWithSpace } from "diff";
import { common, createLowlight } from "lowlight";
import type { PatchLine } from "./patch_lines.ts";

/** A long file is highlighted a block at a time, as it is reached. */
const BLOCK = 2000;
/** A longer line is generated, and would be slow to highlight or to compare. */
const LONGEST_LINE = 1000;
/** Of lines that share less than this, marking what differs says nothing. */
const LEAST_SHARED = 0.4;

const lowlight = createLowlight(common);
lowlight.registerAlias({ xml: ["vue", "svelte", "htm"], json: ["jsonl"], ini: ["cfg"], python: ["pyi"] });

type SyntaxTree = ReturnType<typeof lowlight.highlight>["children"];

/** A piece of a line, with the classes that colour it. */
export interface CodePiece {
  text: string;
  classes: string;
}

/** Gives the function that cuts a line of this patch into coloured pieces. */
export function highlighter(path: string, lines: readonly PatchLine[]): (line: PatchLine) => CodePiece[] {
  const language = /[^./]*$/.exec(path)?.[0].toLowerCase() ?? "";
  const known = new Map<PatchLine, CodePiece[]>();
  function highlightAround({ index, kind }: PatchLine): void {
    const start = index - index % BLOCK;
    const otherSide = kind === "removed" ? "added" : "removed";
    const side = lines.slice(start, start + BLOCK).filter(({ kind, text }) =>
      kind !== otherSide && text.length <= LONGEST_LINE
    );
    const pieces = piecesByLine(lowlight.highlight(language, side.map(({ text }) => text).join("\n")).children);
    for (const [place, line] of side.entries()) if (!known.has(line)) known.set(line, pieces[place] ?? []);
  }
  return (line) => {
    const isShort = line.text.length <= LONGEST_LINE;
    if (isShort && !known.has(line) && lowlight.registered(language)) highlightAround(line);
    const pieces = known.get(line) ?? [{ text: line.text, classes: "" }];
    return isShort ? withChangedWords(line, pieces) : pieces;
  };
}

function piecesByLine(tree: SyntaxTree): CodePiece[][] {
  const lines: CodePiece[][] = [[]];
  function walk(nodes: SyntaxTree, classes: string): void {
    for (const node of nodes) {
      if (node.type === "element") walk(node.children, [node.properties.className].flat().join(" "));
      if (node.type !== "text") continue;
      for (const [index, text] of node.value.split("\n").entries()) {
        if (index > 0) lines.push([]);
        if (text) lines.at(-1)?.push({ text, classes });
      }
    }
  }
  walk(tree, "");
  return lines;
}

function withChangedWords({ kind, text, partner }: PatchLine, pieces: CodePiece[]): CodePiece[] {
  if (!partner || partner.text.length > LONGEST_LINE) return pieces;
  const [before, after] = kind === "removed" ? [text, partner.text] : [partner.text, text];
  const own = diffWordsWithSpace(before, after).filter((part) => !(kind === "removed" ? part.added : part.removed));
  const shared = own.filter(({ added, removed }) => !added && !removed).map(({ value }) => value).join("").trim();
  if (shared.length < LEAST_SHARED * Math.max(before.trim().length, after.trim().length)) return pieces;

  const left = [...pieces];
  return own.flatMap(({ value, added, removed }) => {
    const taken: CodePiece[] = [];
    for (let length = value.length, piece; length > 0 && (piece = left.shift()); length -= piece.text.length) {
      if (piece.text.length > length) left.unshift({ ...piece, text: piece.text.slice(length) });
      taken.push({
        text: piece.text.slice(0, length),
        classes: `${piece.classes}${added || removed ? " differs" : ""}`,
      });
    }
    return taken;
  });
}
