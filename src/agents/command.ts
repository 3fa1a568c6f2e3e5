import { statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { hasSucceeded } from "../system/child.ts";
import { ifPossible, readIfExists } from "../system/files.ts";
import { errorMessage } from "../text/errors.ts";
import { expandPath } from "../workspace/sandbox/access.ts";
import { expandVariables } from "../workspace/sandbox/variables.ts";
import type { Agent, AgentPhase, AgentReport } from "./agent.ts";
import { runProgram } from "./call_agent.ts";

const RESULT_LIMIT = 2 ** 20;
const PLAN_LIMIT = 2 ** 20;
const NOT_RUNNABLE = [126, 127];

const reportSchema = z.object({
  status: z.optional(z.enum(["done", "satisfied", "split", "blocked", "limited"])),
  summary: z.nullish(z.string()),
  followUps: z.nullish(z.array(z.string())),
  subtasks: z.nullish(z.array(z.string())),
  criteria: z.nullish(z.array(z.object({ n: z.number(), met: z.boolean(), evidence: z.nullish(z.string()) }))),
  verdict: z.nullish(z.enum(["pass", "fail"])),
  reason: z.nullish(z.string()),
  resetsAt: z.nullish(z.number()),
  costUsd: z.nullish(z.number().check(z.nonnegative())),
});

const RESULT_REPORTING: Record<AgentPhase, string> = {
  plan: "Print the plan.",
  build: [
    "Write one of these to the file $OPS_RESULT:",
    '- {"status": "done", "summary": "…", "followUps": ["…"]}',
    '- {"status": "satisfied"}, if the work already exists and you changed nothing',
    '- {"status": "blocked", "reason": "<your question>"}, if you need a person',
  ].join("\n"),
  validate:
    'Write {"criteria": [{"n": 1, "met": true, "evidence": "…"}]} to the file $OPS_RESULT, with every criterion.',
  review:
    'Write {"status": "done"} to the file $OPS_RESULT to pass it, or {"status": "blocked", "reason": "<findings>"}.',
  audit: 'Write {"verdict": "pass", "reason": "<why>"} to the file $OPS_RESULT, or the same with "fail".',
};

/** Any program as an agent: the prompt on its stdin, and perhaps a report in the file `$OPS_RESULT`. */
export function commandAgent({ command, env = {} }: { command: string; env?: Record<string, string> }): Agent {
  return {
    name: command,
    reporting: (phase) => RESULT_REPORTING[phase],
    splitting: '{"status": "split", "subtasks": ["…", "…"]}',
    async call(request) {
      const resultFile = join(request.context.workspace.temp, "result.json");
      let plan = "";
      // Its script may be anywhere, the home folder included.
      const named = command.split(/[\s"';]+/).filter((word) => /^(\/|~\/|\$HOME\/)/.test(word)).map((word) =>
        expandPath(word, "/")
      );
      const readable = named.filter((path) => ifPossible(() => statSync(path).isFile()));
      const { exit, tail, how, refusals } = await runProgram(request, {
        argv: ["sh", "-c", command],
        needs: { folders: [], variables: [], endpoints: [], readable },
        env: {
          ...expandVariables(env, request.context.env),
          OPS_RESULT: resultFile,
          OPS_MODEL: request.model,
          OPS_BUDGET_USD: request.budgetUsd?.toFixed(4),
        },
        read(lines, stream) {
          if (request.phase === "plan" && stream === "stdout" && plan.length < PLAN_LIMIT) plan += lines;
          return lines.slice(-2000).trimEnd().split("\n").at(-1);
        },
      });
      const report = readReport(resultFile);
      const { status, verdict, reason, resetsAt, costUsd } = typeof report === "object" ? report : {};
      const known = {
        text: reason || [tail, refusals].filter(Boolean).join("\n\n"),
        costUsd: costUsd ?? undefined,
        how,
      };
      if (status === "blocked" || status === "limited") return { ...known, status, resetsAt: resetsAt ?? undefined };
      if (!hasSucceeded(exit)) {
        return { ...known, status: isMissing(command, exit, tail) ? "unusable" : "failed" };
      }
      if (typeof report === "string") return { status: "failed", text: `$OPS_RESULT can't be read: ${report}` };
      if (request.phase === "plan") return { ...known, status: "done", text: plan };
      if (request.phase === "audit" && verdict) {
        return { ...known, status: verdict === "pass" ? "done" : "blocked", text: reason ?? "" };
      }
      if (request.phase === "audit" || (request.phase === "review" && status !== "done")) {
        return { ...known, status: "failed", text: `no verdict in $OPS_RESULT\n${tail}` };
      }
      const told: AgentReport = {
        summary: report.summary ?? undefined,
        followUps: report.followUps ?? undefined,
        subtasks: report.subtasks ?? undefined,
        criteria: report.criteria?.map((one) => ({ ...one, evidence: one.evidence ?? "" })),
      };
      return { ...known, status: status ?? "done", report: told };
    },
  };
}

/** The report, or what is wrong with it. */
function readReport(file: string): z.infer<typeof reportSchema> | string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats && (!stats.isFile() || stats.size > RESULT_LIMIT)) return "it isn't a file of at most 1 MB";
  try {
    const parsed = reportSchema.safeParse(JSON.parse(readIfExists(file)?.trim() || "{}"));
    return parsed.data ?? `\`${parsed.error.issues[0]?.path.join(".") || "it"}\` has a wrong value`;
  } catch (error) {
    return errorMessage(error);
  }
}

/** Whether the shell couldn't find the agent itself, as opposed to something that the agent ran. */
function isMissing(command: string, exit: { kind: string; code?: number }, tail: string): boolean {
  if (exit.kind === "unstartable") return true;
  const complaint = /^(?:\S*sh): (?:(?:line )?\d+: )?(?:exec: )?(?:cannot open |Can't open )?([^:\n]+)(?::.*)?$/.exec(
    tail,
  );
  const isNamed = complaint?.[1] !== undefined && command.split(/[\s"']+/).includes(complaint[1]);
  return isNamed && [...NOT_RUNNABLE, 2].includes(exit.code ?? 0);
}
