import { Buffer } from "node:buffer";
import type { Git } from "../../git/git.ts";
import { committerOf, gitAsPerson, identityOf } from "../../git/identity.ts";
import { signedCommit } from "../../git/signing.ts";
import type { CommitRules } from "../../settings/line_settings.ts";
import { randomToken } from "../../system/token.ts";
import { oneLine } from "../../text/plain.ts";

/** The trailer that marks a commit as ops's own. Two identical commits would both "win" a push. */
export const NONCE = "Nonce";

const SCRATCH_REF = "refs/ops/outgoing";

/** Who commits, and when. Git is asked only when the environment has a say, which spares a claim one process. */
export async function signatures(git: Git): Promise<string> {
  const isOverridden = Object.keys(process.env).some((name) => /^GIT_(AUTHOR|COMMITTER)_/.test(name));
  const told = isOverridden ? (await git.attempt(["var", "-l"])).stdout : "";
  const { name, email } = committerOf(await identityOf(git));
  const now = `${Math.floor(Date.now() / 1000)} ${zoneOffset()}`;
  const usual = `${name.replace(/[<>]/g, "")} <${email.replace(/[<>]/g, "")}> ${now}`;
  return ["author", "committer"].map((role) => {
    const ident = new RegExp(`^GIT_${role.toUpperCase()}_IDENT=([^<>\\n]+ <[^<>]*> \\d+ [+-]\\d{4})$`, "m").exec(told)
      ?.[1];
    return `${role} ${ident ?? usual}\n`;
  }).join("");
}

/** Builds a commit on `parent` in one git process, with no checkout, index or hook. A `null` text removes its path. */
export async function buildCommit(
  git: Git,
  commit: { parent: string | undefined; summary: string; signatures: string; files: Iterable<[string, string | null]> },
  rules: CommitRules & { stateFolder: string },
): Promise<string> {
  const summary = oneLine(commit.summary, rules.style === "conventional" ? 72 : 200);
  const message = `chore(milestone): ${summary} [skip ci]\n\n${NONCE}: ${randomToken(8)}\n`;
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const quoted = (path: string): string => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const input = [
    `commit ${SCRATCH_REF}\nmark :1\n${commit.signatures}`,
    data(message),
    commit.parent ? `from ${commit.parent}\n` : "",
    ...Array.from(
      commit.files,
      ([path, text]) => text === null ? `D ${quoted(path)}\n` : `M 100644 inline ${quoted(path)}\n${data(text)}`,
    ),
    // Reset to nothing, the ref is never written.
    `\nget-mark :1\nreset ${SCRATCH_REF}\n\ndone\n`,
  ].join("");
  // Its pack is only a step on the way to loose objects, which git doesn't flush either.
  const built = (await git.run(["-c", "core.fsync=none", "fast-import", "--quiet", "--done"], { input })).trim();
  if (!rules.sign) return built;
  const parents = commit.parent ? [commit.parent] : [];
  return signedCommit(await gitAsPerson({ git }), `${built}^{tree}`, { ...rules, parents, message, mayPrompt: true });
}

function zoneOffset(): string {
  const minutes = -new Date().getTimezoneOffset();
  const digits = Math.floor(Math.abs(minutes) / 60) * 100 + Math.abs(minutes) % 60;
  return (minutes < 0 ? "-" : "+") + String(digits).padStart(4, "0");
}
