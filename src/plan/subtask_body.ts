import { withoutOrders } from "../text/commit_message.ts";
import { withPlainSpaces } from "../text/lines.ts";
import { codeSpan, oneLine } from "../text/plain.ts";
import { type Details, details } from "./details.ts";

/** What a new subtask's line says beside its text. */
export interface Annotations {
  /** A `complejo` one gets a plan of its own first. */
  complexity?: "simple" | "complejo";
  /** Who would do it; with none, the project's default role. */
  roles?: readonly string[];
  /** `X.Y` or `<milestone>/<X.Y>`. An empty list waits for nothing; an absent one leaves the order to the file. */
  after?: readonly string[];
  /** Keeps it for a person, so that no run takes it. */
  isManual?: boolean;
  /** Commands that it must pass besides its line's. */
  checks?: readonly string[];
  /** Patterns for the paths that it may change, protected or not, with no audit. */
  allowed?: readonly string[];
}

/** All that follows a subtask's number. The roles go last, where the milestone skill's helper needs them. */
export function subtaskBody(text: string, annotations: Annotations): string {
  const { complexity, roles = [], after, isManual, checks = [], allowed = [] } = annotations;
  const marks = [
    after && `(after: ${after.join(", ") || "none"})`,
    isManual && "(manual)",
    allowed.length > 0 && allowAnnotation(allowed),
    ...checks.map((check) => `(verify: ${codeSpan(check)})`),
  ];
  const join = (middle: typeof marks): string =>
    [complexity && `[${complexity}]`, ...middle, roles.length > 0 && `[${roles.join(", ")}]`].filter(Boolean).join(" ");
  const body = join([oneLine(text), ...marks]);
  // A stray backtick in the text would pair with a check's, and hide it.
  const isHidden = checks.length > 0 && readBody(body).checks.length < checks.length + readBody(text).checks.length;
  return isHidden ? join([...marks, oneLine(text)]) : body;
}

export function allowAnnotation(patterns: readonly string[]): string {
  const written = patterns.map((pattern) => oneLine(pattern).replaceAll("`", "?"));
  return `(allow: ${written.map((pattern) => /[,()]/.test(pattern) ? `\`${pattern}\`` : pattern).join(", ")})`;
}

/** What a line with this body would say. */
export function readBody(typed: string): Details {
  const body = withPlainSpaces(typed);
  const spans = { start: 0, end: body.length, boxStart: 0, boxEnd: 0, idStart: 0, idEnd: 0 };
  return details({ ...spans, hito: "", id: "", phase: 0, position: 0, state: " ", indent: 0, isNumbered: true, body });
}

/** Respells whatever in another's text would read as an annotation, so that it can't become a command or an order. */
export function literalText(text: string): string {
  return oneLine(text)
    .replace(/\((after|verify|allow) ?:/gi, "($1 –")
    .replace(/\((manual)\)/gi, "($1 step)")
    .replace(/\[(simple|complejo|complex)\]/gi, "{$1}")
    .replace(/(`|<sub>)(?=🔒|⏳|⚙)|<sub>(?=pend)/gu, "$& ")
    .replace(/(W\d+\/\d+ code)-(complete)/g, "$1 $2")
    .replaceAll("<!--", "<!-");
}

/** Another's text as part of a subtask's title, and so of a commit's subject. */
export function titleFrom(text: string, limit = 120): string {
  const plain = oneLine(text, limit)
    // An unpaired backtick could swallow the annotations after it.
    .replace(/(`+)(?!`).*?[^`]\1(?!`)|`+/g, (span, isPaired) => isPaired ? span : "")
    .replace(/\[([^[\]]*)\]\s*$/, "{$1}");
  // Last, since taking anything out could join an annotation together.
  return literalText(withoutOrders(plain));
}
