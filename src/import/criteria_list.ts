import { dedent } from "../text/outline.ts";
import { oneLine } from "../text/plain.ts";

const BULLET = /^(?:[-*+]|\d+[.)])\s+(?:\[.?\]\s+)?/;
const LABEL = /^(?:#+ +|\*\*)\W*(?:AC|SC|Scenario|Criterion)\b|^(?:#+ +|\*\*)\W*(?:AC|SC)\d/i;
const GOES_ON = /^(?:\s|[-*_ ]*(?:when|then|and|but)\b)/i;
/** A heading, a rule or a lead-in: it only groups the criteria. */
const GROUPING = /^#+ |^[-*_]{3,}\s*$|^\*\*[^*]+\*\*:?\s*$|^[^*+\d|-].*:\s*$/;

/** One line for each criterion, whether they are bullets, rows, Given-When-Then paragraphs or headings such as `AC1`. */
export function splitCriteria(text: string): string[] {
  const criteria: string[][] = [];
  const bare = text.replace(/<!--[^]*?-->/g, "").replace(/^ *\|.*\n *\|[ :|-]+$/gm, "");
  let [isLabelled, isFenced, isAfterBreak] = [false, false, true];
  for (const line of dedent(bare).split("\n")) {
    const isFence = /^\s*(```|~~~)/.test(line);
    const last = criteria.at(-1);
    if (isFence) isFenced = !isFenced;
    else if (!line.trim()) isAfterBreak = true;
    else if (isFenced && last && !/^\s*Scenario\b/.test(line)) last.push(line);
    else if (LABEL.test(line)) {
      criteria.push([line.replace(/^#+ +(.*)/, "$1:")]);
      isLabelled = true;
    } else if (/^#+ /.test(line) || (!isLabelled && !GOES_ON.test(line) && GROUPING.test(line))) {
      [isLabelled, isAfterBreak] = [false, true];
    } else {
      const starts = !isLabelled && !GOES_ON.test(line.replace(BULLET, "")) &&
        (isAfterBreak || BULLET.test(line) || /^\||^\W*Given\b/.test(line));
      const isOwnBullet = !isLabelled && /^(\d+[.)]|[-*+] +(\[.?\] +)?(?![*_]*(and|then|but)\b|\*\*when))/i.test(line);
      if (starts || isOwnBullet || !last) criteria.push([line.replace(BULLET, "")]);
      else last.push(line);
      isAfterBreak = false;
    }
  }
  return criteria.map((lines) => oneLine(lines.join(" ").replaceAll("**", "").replace(/^\s*\||\|\s*$| -{3,}$/g, "")))
    .filter((criterion) => /\p{L}/u.test(criterion));
}
