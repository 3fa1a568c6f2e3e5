import { Buffer } from "node:buffer";
import type { Git } from "../../system/git.ts";
import { randomToken } from "../../system/token.ts";
import { oneLine } from "../../text/plain.ts";

/** The trailer that marks a commit as ops's own. Two identical commits would both "win" a push. */
export const NONCE = "Nonce";

const SCRATCH_REF = "refs/ops/outgoing";

/** Who commits, and when, as git would have it. */
export async function signatures(git: Git): Promise<string> {
  const { stdout } = await git.attempt(["var", "-l"]);
  return ["author", "committer"].map((role) => {
    const ident = new RegExp(`^GIT_${role.toUpperCase()}_IDENT=(.*)`, "m").exec(stdout)?.[1] ?? "";
    const isWhole = /^[^<>]+ <[^<>]*> \d+ [+-]\d{4}$/.test(ident);
    return `${role} ${isWhole ? ident : `autobuild <autobuild@localhost> ${Math.floor(Date.now() / 1000)} +0000`}\n`;
  }).join("");
}

/** Builds a commit on `parent` in one git process, with no checkout, index or hook. A `null` text removes its path. */
export async function buildCommit(
  git: Git,
  commit: { parent: string | undefined; summary: string; signatures: string; files: Iterable<[string, string | null]> },
): Promise<string> {
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const quoted = (path: string): string => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const input = [
    `commit ${SCRATCH_REF}\nmark :1\n${commit.signatures}`,
    data(`chore(milestone): ${oneLine(commit.summary, 200)} [skip ci]\n\n${NONCE}: ${randomToken(8)}\n`),
    commit.parent ? `from ${commit.parent}\n` : "",
    ...Array.from(
      commit.files,
      ([path, text]) => text === null ? `D ${quoted(path)}\n` : `M 100644 inline ${quoted(path)}\n${data(text)}`,
    ),
    // Reset to nothing, the ref is never written.
    `\nget-mark :1\nreset ${SCRATCH_REF}\n\ndone\n`,
  ].join("");
  return (await git.run(["fast-import", "--quiet", "--done"], { input })).trim();
}
