import type { AgentReport } from "../../src/agents/agent.ts";
import { literalText, titleFrom } from "../../src/plan/subtask_body.ts";
import { oneLine } from "../../src/text/plain.ts";
import type { Submission } from "../queue/land.ts";

const [SUMMARY_LIMIT, FOLLOW_UP_LIMIT, FOLLOW_UPS_KEPT] = [1500, 300, 10];

/** The latest summary, and the follow-ups of every call. */
export function mergedReport(latest: AgentReport, earlier: AgentReport = {}): AgentReport {
  return {
    summary: latest.summary?.trim() || earlier.summary,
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
