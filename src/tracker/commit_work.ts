import { openGit } from "../git/git.ts";
import { gitConfigFor } from "../git/identity.ts";
import { refuseInterrupted } from "../project/caller.ts";
import { runChild } from "../system/child.ts";
import { detachedEnvironment } from "../system/environment.ts";
import { OpsError } from "../text/errors.ts";
import { lastLines } from "../text/failure.ts";
import { findSecrets, isSecretPath } from "../workspace/secrets.ts";
import { openTranscript } from "../workspace/transcript.ts";
import type { EvidenceSources } from "./traces.ts";
import { isOnDisk } from "./working_copy.ts";

/** Commits the uncommitted changes outside the plan and gates, and gives the commit. */
export async function commitWork(
  { project, copy, identity }: EvidenceSources,
  message: string,
): Promise<string> {
  const present = copy.changed.filter((path) => isOnDisk(copy, path));
  const secret = present.find(isSecretPath);
  if (secret) {
    throw new OpsError(`${secret} looks like a secret, so nothing was committed`, { fix: "add it to .gitignore" });
  }
  const git = openGit(copy.folder, { env: { GIT_LITERAL_PATHSPECS: "1" } });
  const listed = ["--pathspec-from-file=-", "--pathspec-file-nul"];
  if (present.length > 0) await git.run(["add", ...listed], { input: present.join("\0") });
  // Not through `openGit`, which turns hooks off: this commit is the person's own.
  const settings = gitConfigFor(identity).flatMap((setting) => ["-c", setting]);
  const env = detachedEnvironment();
  const transcript = openTranscript({ file: undefined, heading: "" }, findSecrets(env));
  const exit = await runChild(["git", "--literal-pathspecs", ...settings, "commit", "-q", "-m", message, ...listed], {
    cwd: copy.folder,
    env,
    input: copy.changed.join("\0"),
    sparesDescendants: true,
    signal: project.signal,
    onOutput: transcript.write,
  });
  if (exit.kind === "exited" && exit.code === 0) return git.run(["rev-parse", "HEAD"]);
  refuseInterrupted(project, "git commit was interrupted, so nothing was recorded; the work is in your checkout");
  throw new OpsError("git commit failed, so nothing was recorded", {
    output: lastLines(transcript.close()),
    "the work": "is staged in your checkout",
  });
}
