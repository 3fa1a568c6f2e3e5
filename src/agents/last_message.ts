import type { AgentPhase, AgentResult } from "./agent.ts";

/** A last line is the one way to report that all four CLIs have. */
export const REPORTING: Record<AgentPhase, string> = {
  plan: "Your last message is saved as the plan. If only a person can settle something, ask it instead, and end " +
    "with the line `OPS_STATUS: blocked`.",
  build: "If you need a person, ask your question and end with the line `OPS_STATUS: blocked`. " +
    "If the work already exists, change nothing and end with the line `OPS_STATUS: satisfied`.",
  review: "End with the line `OPS_VERDICT: pass`, or give your findings and end with the line `OPS_VERDICT: fail`.",
};

// Models like to dress the line up as code or in bold.
const REPORT = /(?:^|\s)[*`]*OPS_(STATUS|VERDICT)[*`]*:[\s*`]*(\w+)[\s*`.]*$/i;
const REPORT_LENGTH = 80;

/** What the last message of a finished call says. A review that gives no verdict has failed. */
export function readLastMessage(message: string, phase: AgentPhase): Pick<AgentResult, "status" | "text"> {
  const whole = message.trim();
  const [line = "", key, word] = REPORT.exec(whole.slice(-REPORT_LENGTH)) ?? [];
  const report = `${key} ${word}`.toLowerCase();
  const text = whole.slice(0, whole.length - line.length).trim();
  if (phase === "review") {
    if (report === "verdict fail") return { status: "blocked", text };
    const isOnItsOwn = text === "" || /\n[\s*`]*OPS_VERDICT/i.test(whole.slice(text.length)) || /[.!]$/.test(text);
    const isPass = report === "verdict pass" && isOnItsOwn && !/OPS_VERDICT\W*fail/i.test(text);
    return isPass ? { status: "done", text } : { status: "failed", text: whole };
  }
  if (report === "status blocked") return { status: "blocked", text };
  return { status: report === "status satisfied" && phase === "build" ? "satisfied" : "done", text };
}
