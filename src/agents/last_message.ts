import { type AgentPhase, type AgentReport, type AgentResult, isJudging } from "./agent.ts";

// Lines in the last message are the one way to report that every CLI has. Models like to dress them up as code or in bold.
const LAST_LINE = /(?:^|\s)[*`]*OPS_(STATUS|VERDICT)[*`]*:[\s*`]*(\w+)[\s*`.]*$/i;
const LAST_LINE_LENGTH = 80;
const ITEM = /^[ \t*`>\d.-]*OPS_(FOLLOW_?UP|SUBTASK|CRITERION)[ _]?(\d*)[*`]*(?::| [—–-])(?:\*\*)?(.*)\r?\n?/gim;

export const REPORTING: Record<AgentPhase, string> = {
  plan:
    "Your last message is saved as the plan: end it with the line `OPS_STATUS: done`. If only a person can settle " +
    "something, ask it instead, and end with the line `OPS_STATUS: blocked`.",
  build: [
    "Your last message is the summary. Put each follow-up on a line `OPS_FOLLOW_UP: <text>`. End it with one of these lines:",
    "- `OPS_STATUS: done`",
    "- `OPS_STATUS: satisfied`, if the work already exists and you changed nothing",
    "- `OPS_STATUS: blocked`, after your question, if you need a person",
  ].join("\n"),
  review: "End with the line `OPS_VERDICT: pass`, or give your findings and end with the line `OPS_VERDICT: fail`.",
  audit: "Give your reason in a sentence or two, and end with the line `OPS_VERDICT: pass` or `OPS_VERDICT: fail`.",
  validate:
    "In your last message, give each criterion a line `OPS_CRITERION <number>: met: <evidence>`, or the same with " +
    "`unmet`. End with the line `OPS_STATUS: done`.",
};
export const SPLITTING = "`OPS_STATUS: split`, after a line `OPS_SUBTASK: <text>` for each part";

/** What the last message of a turn that ended by itself says. Only a status or a verdict shows that it is complete. */
export function readLastMessage(message: string, phase: AgentPhase): Pick<AgentResult, "status" | "text" | "report"> {
  const whole = message.trim();
  const [line = "", key, word = ""] = LAST_LINE.exec(whole.slice(-LAST_LINE_LENGTH)) ?? [];
  const said = `${key} ${word}`.toLowerCase();
  const text = whole.slice(0, whole.length - line.length).trim();
  // Not "I can't say OPS_STATUS: done".
  const isOnItsOwn = text === "" || /\n[\s*`]*OPS_/i.test(whole.slice(text.length)) || /[.!]$/.test(text);
  if (isJudging(phase)) {
    if (said === "verdict fail") return { status: "blocked", text };
    const isPass = said === "verdict pass" && isOnItsOwn && !/OPS_VERDICT\W*fail/i.test(text);
    return isPass ? { status: "done", text } : { status: "unreported", text: whole };
  }
  if (said === "status blocked") return { status: "blocked", text };
  const allowed = phase === "build" ? ["done", "satisfied", "split"] as const : ["done"] as const;
  const status = allowed.find((status) => isOnItsOwn && said === `status ${status}`);
  return { status: status ?? "unreported", text, report: reportIn(text) };
}

function reportIn(text: string): AgentReport {
  const matches = [...text.matchAll(ITEM)];
  const items = matches.map(({ 0: line, 1: kind = "", 2: n, 3: rest = "", index }, position) => ({
    kind: kind.toUpperCase(),
    n: Number(n),
    text: (/^\W*`/.test(line) ? rest.replace(/`\s*$/, "") : rest).trim(),
    below: text.slice(index + line.length, matches[position + 1]?.index),
  }));
  const texts = (start: string): string[] => items.filter(({ kind }) => kind.startsWith(start)).map(({ text }) => text);
  return {
    summary: text.replace(ITEM, "").replace(/\s```\w*\s*$/, "").trim(),
    followUps: texts("FOLLOW").filter((text) => !/^\W*(none|n\/a)?\W*$/i.test(text)),
    subtasks: texts("SUBTASK"),
    criteria: items.filter(({ kind }) => kind === "CRITERION").map(({ n, text, below }) => {
      // "met only in part" is no verdict.
      const [said = "", verdict] = /^\W*((?:not |un)?met)[*`]*\s*(?:[:.—–-]|$)/i.exec(text) ?? [];
      return { n, met: verdict?.toLowerCase() === "met", evidence: `${text.slice(said.length)}\n${below}`.trim() };
    }),
  };
}
