import { join } from "node:path";
import { commitTree, type Git, isAncestor, mergeTrees, openGit, resolveCommits } from "../git/git.ts";
import { gitConfigFor, identityOf } from "../git/identity.ts";
import { moveBranch } from "../git/move_branch.ts";
import { REMOTE } from "../git/remote.ts";
import { readRunner } from "../plan/read_details.ts";
import type { Caller } from "../project/caller.ts";
import { type Project, writableProjectOf } from "../project/project.ts";
import { writeByRename } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";
import { codeSpan, plural, shellWord } from "../text/plain.ts";
import { combineWithBase, conflictError } from "./combine.ts";
import type { MilestoneWork } from "./locate_work.ts";
import { obstacleTo } from "./obstacle.ts";
import { alertsOf, findWork, type FlaggedFile, type Packet, type PacketEntry, packetOf } from "./packet.ts";

export interface PullRequest {
  branch: string;
  commit: string;
  base: string;
  title: string;
  body: string;
  /** Holds `body`, for `commands`. */
  bodyFile: string;
  commands: string[];
}

/** Puts one milestone's work on a local branch, and words its pull request. Nothing is pushed. */
export async function preparePullRequest(caller: Caller, hito: string): Promise<PullRequest> {
  const project = await writableProjectOf(caller);
  const found = await findWork(project, hito, { fetches: true });
  const { work } = found;
  const { milestone: { slug }, tips: { base } } = work;
  // An earlier milestone that is in the base needn't be approved for this one to be proposed.
  const obstacle = obstacleTo({ ...work, earlier: work.earlier.filter(({ isMerged }) => !isMerged) });
  if (obstacle) throw new OpsError(`cannot propose ${slug}: ${obstacle.why}`, { "to go on": obstacle.wayOut });

  const git = openGit(project.root, { config: gitConfigFor(await identityOf(project.git)) });
  const name = slug.replace(/[^\p{L}\d_-]+/gu, "-");
  const branch = `review/${name}`;
  const commit = await advance({ ...project, git }, branch, await headOf(git, work));
  const packet = await packetOf(project, found);
  const body = bodyOf(packet, work);
  const bodyFile = join(project.stateFolder, "pull-requests", `${name}.md`);
  writeByRename(bodyFile, body);
  const target = base.upstream?.remoteRef.replace("refs/heads/", "") ?? base.name;
  const create = ["gh", "pr", "create", "--base", target, "--head", branch, "--title", packet.name];
  const commands = [["git", "push", "-u", base.upstream?.remote ?? REMOTE, branch], [
    ...create,
    "--body-file",
    bodyFile,
  ]];
  return {
    ...{ branch, commit, base: target, title: packet.name, body, bodyFile },
    commands: commands.map((words) => words.map(shellWord).join(" ")),
  };
}

async function headOf(git: Git, work: MilestoneWork): Promise<string> {
  const { prefix: { end, stretches, replayed }, tips, milestone } = work;
  const combined = await combineWithBase(git, work);
  if (combined.kind === "in-base") {
    throw new OpsError(`${milestone.slug} has no work that ${tips.base.name} lacks`, {
      "to record the approval": `ops accept ${shellWord(milestone.slug)}`,
    });
  }
  // The line's own commit will do, conflicts or not, unless it would show work that was squashed in as new again.
  const isPlain = stretches.length === 1 && replayed.length === 0 &&
    await isAncestor(git, stretches[0]?.from ?? "", tips.target);
  if (end && isPlain) return end;
  if (combined.kind === "conflict") throw conflictError(work, combined);
  return combined.commit;
}

/** The branch may be pushed already, or hold a person's fixes, so it only ever moves forward. */
async function advance(project: Project, branch: string, head: string): Promise<string> {
  const { git } = project;
  const [from] = await resolveCommits(git, [`refs/heads/${branch}`]);
  let to = head;
  if (from && !await isAncestor(git, from, head)) {
    const { tree, conflicts } = await mergeTrees(git, from, head);
    if (conflicts.length > 0) {
      throw new OpsError(`${branch} has commits that conflict with the milestone's work`, {
        in: conflicts.join("\n"),
        "to start it anew": `git branch -m ${shellWord(branch)} ${shellWord(`${branch}-old`)}, then run this again`,
      });
    }
    const isUnchanged = tree === await git.run(["rev-parse", `${from}^{tree}`]);
    to = isUnchanged ? from : await commitTree(git, tree, { parents: [from, head], message: `Update ${branch}\n` });
  }
  if (to === from || await moveBranch(project, branch, { from, to })) return to;
  throw new OpsError(`${branch} moved meanwhile`, { "to go on": "run this again" });
}

function bodyOf(
  packet: Packet,
  { pieces }: MilestoneWork,
): string {
  const { objective, sensitive, alteredTests, subtasks, otherCommits, totals } = packet;
  const file = ({ path, status }: FlaggedFile): string => `- ${codeSpan(path)} (${status})`;
  const section = (title: string, lines: string[]): string =>
    lines.length > 0 ? `## ${title}\n\n${lines.join("\n")}` : "";
  const line = ({ id, title, commit, place, checks, attempts, cost }: PacketEntry): string => {
    const facts = [
      place === "existed" ? "said to exist already" : commit,
      checks,
      attempts && plural(attempts, "attempt"),
      cost && `cost ${cost}`,
    ];
    const known = facts.filter(Boolean).join("; ") || "no commit";
    return `- ${[id, title.replace(/[<@]/g, "\\$&")].filter(Boolean).join(" ")} (${known})`;
  };
  const claims = pieces.flatMap(({ evidence, place }) => place === "line" && readRunner(evidence.by).token || []);
  return [
    objective,
    `${plural(totals.files, "file")}, +${totals.added} -${totals.removed}.`,
    ...alertsOf(packet).map(([title, lines]) =>
      section(title, lines.map((text) => `- ${text.replace(/[<@]/g, "\\$&")}`))
    ),
    section("Changed workflows and instructions", sensitive.map(file)),
    section("Changed tests and files of the checks", alteredTests.map(file)),
    section("Subtasks", subtasks.map(line)),
    section("Other commits", otherCommits.map(line)),
    // A squash that takes this text for its message is recognised by these, whatever was edited on the way.
    claims.map((token) => `Claim: ${token}`).join("\n"),
  ].filter(Boolean).join("\n\n") + "\n";
}
