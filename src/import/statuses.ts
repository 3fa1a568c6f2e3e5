/** What a source's word for a task's state comes to. `started` and `blocked` are open too. */
export type SourceStatus = "open" | "started" | "blocked" | "done" | "dropped" | "deferred";

const WORDS: Record<SourceStatus, string> = {
  open: "open|to ?do|pending|not (?:yet )?(?:started|done)|new|ready|backlog|planned|draft(?:ed)?|approved|queued|" +
    "next|incomplete|false|no|pendiente",
  started: "in ?progress|in ?review|(?:code |needs |under |ready for )?review|ready for (?:done|qa|test(?:ing)?)|" +
    "wip|doing|started|active|ongoing|partial(?:ly)?|testing|qa|hooked|failed|en (?:curso|progreso)",
  blocked: "blocked|on hold|waiting|paused|bloquead[ao]",
  done: "done|completed?|closed|finished|resolved|fixed|implemented|merged|shipped|pass(?:ed)?|true|yes|hech[ao]|" +
    "completad[ao]",
  dropped: "cancell?ed|dropped|skip(?:ped)?|obsolete|superseded|duplicate|rejected|removed|won ?t ?(?:do|fix)|n a|" +
    "cancelad[ao]",
  deferred: "deferred|postponed|later|future|someday|icebox|parked|pinned",
};
const SIGNS: Record<SourceStatus, string> = {
  open: String.raw`[☐⬜🔲📋⏳○⚪]|\[ ?\]|[—–-]?$`,
  started: String.raw`[🔄🚧🟡🔨▶→]|\[[~>/]\]`,
  blocked: "[⛔🚫⏸]",
  done: String.raw`[✅✓✔☑]|\[x\]|x$`,
  dropped: "~~",
  deferred: "💤",
};

const patterns = (table: Record<SourceStatus, string>, end: string): [SourceStatus, RegExp][] =>
  Object.entries(table).map(([status, source]) => [status as SourceStatus, new RegExp(`^(?:${source})${end}`, "iu")]);
// "Ready for review" must be tried before "ready".
const BY_WORD = patterns(WORDS, String.raw`\b`).reverse();
const BY_SIGN = patterns(SIGNS, "");

/** Reads `in_progress`, `✅ Done (May 3)` or `[x]`. A word counts for more than the sign beside it. */
export function readStatus(written: string): SourceStatus | undefined {
  const words = written.normalize("NFKC").replace(/\[x\]/i, "").replace(/[^\p{L}\d]+/gu, " ").trim();
  const sign = written.replace(/[*_`]/g, "").trim();
  return (BY_WORD.find(([, pattern]) => pattern.test(words)) ?? BY_SIGN.find(([, pattern]) => pattern.test(sign)))?.[0];
}
