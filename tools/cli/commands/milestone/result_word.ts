import type { ClaimReply } from "../../../../src/tracker/claim.ts";
import { printText, STDERR } from "../../screen/output.ts";
import type { Reply } from "../../usage/command.ts";

/** The result word alone goes to stdout, for scripts; the sentence goes to stderr. */
export function resultWord(reply: ClaimReply): Reply {
  printText(STDERR, reply.detail);
  return { json: reply, text: reply.result, exitCode: reply.ok ? 0 : 1 };
}
