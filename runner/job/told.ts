import type { AgentReport } from "../../src/agents/agent.ts";
import { literalText, titleFrom } from "../../src/plan/subtask_body.ts";
import { oneLine } from "../../src/text/plain.ts";
import type { Submission } from "../queue/land.ts";
import type { Attempt } from "./job.ts";

const [SUMMARY_LIMIT, FOLLOW_UP_LIMIT, FOLLOW_UPS_KEPT] = [1500, 300, 10];

/** The follow-ups of every call, and the latest summary, unless that call only settled a conflict. */
export function mergedReport(latest: AgentReport, { report: earlier = {}, lostTo, failure }: Attempt): AgentReport {
  const summaries = [latest.summary?.trim(), earlier.summary].filter(Boolean);
  return {
    summary: summaries.at(lostTo && !failure ? -1 : 0),
    followUps: [...new Set([...latest.followUps ?? [], ...earlier.followUps ?? []])],
  };
}

/** An agent's words as they may stand in a plan, or be added to one. */
export function asPlanText({ summary = "", followUps = [] }: AgentReport = {}): Submission["told"] {
  return {
    summary: literalText(oneLine(summary, SUMMARY_LIMIT)) || undefined,
    followUps: followUps.map((text) => titleFrom(text, FOLLOW_UP_LIMIT).trim()).filter(Boolean).slice(
      0,
      FOLLOW_UPS_KEPT,
    ),
  };
}
