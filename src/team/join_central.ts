import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { remoteFailure } from "../git/contact.ts";
import { openGit } from "../git/git.ts";
import { identityOf } from "../git/identity.ts";
import { fetchRefs, listRemote } from "../git/remote.ts";
import { type Caller, callerOf, refuseWriting } from "../project/caller.ts";
import { fastForwardCentral } from "../store/shared/central.ts";
import { centralRoot } from "../system/environment.ts";
import { inFolder, readIfExists } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";

/** The folder also holds agents' conversations, which no `git add -A` may pick up. */
const ONLY_STORES = "/*\n!/*/\n/*/*\n!/*/milestones/\n";

/** The clone that `joinCentral` made or updated. */
export interface Joined {
  /** Its folder, which holds the central stores. */
  root: string;
  /** The repository's default branch, or main when it has none yet. */
  branch: string;
  /** The name that this person's claims will carry. */
  handle: string;
  /** What is left to set up or to update by hand. */
  warnings: string[];
}

/** Makes the central root a clone of the team's repository, around whatever it holds, or brings that clone up to date. */
export async function joinCentral(url: string, caller: Caller = callerOf()): Promise<Joined> {
  refuseWriting(caller);
  if (url.startsWith("-")) throw new OpsError(`${JSON.stringify(url)} isn't a repository's address`);
  const address = existsSync(url) ? resolve(url) : url;
  const root = centralRoot();
  const listed = await listRemote(openGit("/"), ["--symref", address, "HEAD"]);
  if (listed.code !== 0) throw new OpsError("cannot reach the central repository", { cause: listed.stderr });
  const branch = /^ref: refs\/heads\/(\S+)/m.exec(listed.stdout)?.[1] ?? "main";

  mkdirSync(root, { recursive: true });
  const git = openGit(root);
  if (!existsSync(join(root, ".git"))) await git.run(["init", "--quiet", `--initial-branch=${branch}`]);
  const known = (await git.attempt(["config", "--get", `remote.${git.remote}.url`])).stdout.trim();
  if (!known) await git.run(["remote", "add", git.remote, address]);
  else if (known.replace(/(\.git)?\/?$/, "") !== address.replace(/(\.git)?\/?$/, "")) {
    throw new OpsError(`${root} is already a clone of another repository`, {
      "to go on": "set MILESTONE_CENTRAL_ROOT to another folder for this team",
    });
  }
  const excludes = join(root, ".git", "info", "exclude");
  if (!readIfExists(excludes)?.includes(ONLY_STORES)) {
    inFolder(excludes, () => appendFileSync(excludes, `\n${ONLY_STORES}`));
  }

  const warnings: string[] = [];
  const cause = await fetchRefs(git, [`+refs/heads/*:refs/remotes/${git.remote}/*`]);
  if (cause) throw remoteFailure(git, "fetch the central repository", cause);
  if (listed.stdout.trim()) {
    const obstacle = await fastForwardCentral(git, `refs/remotes/${git.remote}/${branch}`);
    if (obstacle) warnings.push(`${root} was fetched but not updated: ${obstacle}`);
    await git.attempt(["branch", `--set-upstream-to=${git.remote}/${branch}`]);
    await git.attempt(["remote", "set-head", git.remote, branch]);
  }
  const { name, email, handle } = await identityOf(git);
  if (!name) warnings.push('claims need your name: git config --global user.name "Your Name"');
  if (!email) warnings.push("claims need your email: git config --global user.email you@example.com");
  return { root, branch, handle, warnings };
}
