import { join } from "node:path";
import { commitTree, type Git } from "../git/git.ts";
import { signedCommit } from "../git/signing.ts";
import type { Project } from "../project/project.ts";
import { type CommitRules, commitRules, lineSettings } from "../settings/line_settings.ts";
import { listIfExists, readIfExists } from "../system/files.ts";
import { commitMessage, type Wording } from "../text/commit_message.ts";

const COMMITLINT = /^(\.commitlintrc(\..+)?|commitlint\.config\..+)$/;
const SIGNED_IN_A_ROW = 5;

/** Makes a commit of a tree. A message that is given as text is taken as it is. */
export type Committer = (tree: string, commit: { parents: string[]; wording: Wording | string }) => Promise<string>;

/** For every commit that may reach a code branch: it follows the line's `commit` setting. */
export function committerFor(project: Project, line: string, { mayPrompt }: { mayPrompt: boolean }): Committer {
  const { git, stateFolder, settings } = project;
  const { style, sign } = commitRules(lineSettings(settings, line));
  return (tree, { parents, wording }) => {
    const message = typeof wording === "string" ? wording : commitMessage(style, wording);
    return sign
      ? signedCommit(git, tree, { parents, message, stateFolder, mayPrompt })
      : commitTree(git, tree, { parents, message });
  };
}

/** For a commit that is only looked at. The same one comes out each time, so looking again leaves nothing more behind. */
export function trialCommitter(git: Git): Committer {
  const env = Object.fromEntries(
    ["AUTHOR", "COMMITTER"].flatMap((role) =>
      Object.entries({ NAME: "autobuild", EMAIL: "autobuild@localhost", DATE: "@1000000000 +0000" }).map((
        [key, value],
      ) => [`GIT_${role}_${key}`, value])
    ),
  );
  return (tree, { parents }) => commitTree(git, tree, { parents, message: "Trial\n", env });
}

/** Throws unless the line's commits can be signed just now, with nobody there. */
export async function requireSigner(project: Project, line: string): Promise<void> {
  if (!commitRules(lineSettings(project.settings, line)).sign) return;
  const empty = await project.git.run(["mktree"], { input: "" });
  await committerFor(project, line, { mayPrompt: false })(empty, { parents: [], wording: "Trial\n" });
}

/** The rules that a repository shows signs of having. */
export async function detectCommitRules({ git, root, repository }: Project): Promise<Partial<CommitRules>> {
  if (!repository) return {};
  const hasCommitlint = [root, repository.top].some((folder) =>
    listIfExists(folder).some((name) => COMMITLINT.test(name)) ||
    /"(commitlint|@commitlint\/config-conventional)"\s*:/.test(readIfExists(join(folder, "package.json")) ?? "")
  );
  const ask = async (...args: string[]): Promise<string> => (await git.attempt(args)).stdout.trim();
  const [always, key, recent] = await Promise.all([
    ask("config", "--type=bool", "commit.gpgsign"),
    ask("config", "user.signingkey"),
    ask("rev-list", "--header", `-${SIGNED_IN_A_ROW}`, "HEAD"),
  ]);
  // A forge signs what it merges, so signed history alone doesn't show that this person can sign.
  const isCustom = key !== "" && recent !== "" &&
    recent.split("\0").filter(Boolean).every((one) => /^gpgsig/m.test(one));
  return { ...hasCommitlint && { style: "conventional" }, ...(always === "true" || isCustom) && { sign: true } };
}

export function commitRulesText(rules: Partial<CommitRules>): string {
  return `commit: { ${Object.entries(rules).map((pair) => pair.join(": ")).join(", ")} }`;
}
