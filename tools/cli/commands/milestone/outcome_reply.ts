import type { Project } from "../../../../src/project/project.ts";
import type { ClaimReply } from "../../../../src/tracker/claim.ts";
import { printText, STDERR } from "../../screen/output.ts";
import type { Reply } from "../../usage/command.ts";

/** The result word alone goes to stdout, for scripts; the sentence goes to stderr. */
export function outcomeReply(project: Project, outcome: ClaimReply): Reply {
  printText(STDERR, outcome.detail);
  return { json: outcome, text: outcome.result, warnings: project.warnings, exitCode: outcome.ok ? 0 : 1 };
}
