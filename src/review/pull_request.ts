import { join } from "node:path";
import { isAncestor, mergeTrees, outputLines, resolveCommits } from "../git/git.ts";
import { gitAsPerson } from "../git/identity.ts";
import { moveBranch } from "../git/move_branch.ts";
import { type Committer, committerFor } from "../history/commit_rules.ts";
import type { Milestone } from "../plan/milestone.ts";
import type { Caller } from "../project/caller.ts";
import { type Project, writableProjectOf } from "../project/project.ts";
import { commitRules, lineSettings } from "../settings/line_settings.ts";
import { writeByRename } from "../system/files.ts";
import { commitSubject, withoutOrders } from "../text/commit_message.ts";
import { OpsError } from "../text/errors.ts";
import { codeSpan, plural, shellWord } from "../text/plain.ts";
import { type Combined, combineWithBase } from "./combine.ts";
import { pathsOf } from "./file_text.ts";
import { findWork, locateWork, namesOf, withEarlier, type Work } from "./locate_work.ts";
import { assess, refusalOf } from "./obstacle.ts";
import { alertsOf, type FlaggedFile, type Packet, type PacketEntry, packetOf } from "./packet.ts";

const BRANCHES = "review";

/** A pull request that is ready to be opened. */
export interface PullRequest {
  /** The local branch, `review/<milestone>`. */
  branch: string;
  /** That branch's tip. */
  commit: string;
  /** The branch to merge into, which is that of the pull request before when this goes on top of one. */
  base: string;
  /** The milestone's name, in the style of the line's commits. */
  title: string;
  /** The review packet, as Markdown. */
  body: string;
  /** Holds `body`, for `commands`. */
  bodyFile: string;
  /** The shell commands that push the branch and open it. */
  commands: string[];
  /** The command that records the approval once it is merged. */
  onceMerged: string;
}

/**
 * Puts the work of one milestone or several on a local branch, and words its pull request. Nothing is pushed. While
 * the milestone before waits in a pull request of its own, this one goes on top of that.
 */
export async function preparePullRequest(caller: Caller, hito: string | readonly string[]): Promise<PullRequest> {
  const opened = await writableProjectOf(caller);
  const project = { ...opened, git: await gitAsPerson(opened) };
  const alone = await findWork(project, hito, { fetches: true });
  const { work, under } = await stacked(project, alone);
  const options = { command: (names: string) => `ops review ${names} --pr` };
  const { obstacle, combined } = await assess(project, work, options);
  // A conflict with the base can be settled in the pull request, where the line's own commit will do for it.
  const plain = await plainHead(project, work, combined);
  if (obstacle && !(obstacle.files && plain)) throw refusalOf("propose", work, { ...obstacle, orElse: undefined });
  const { tips: { base }, line } = work;
  const commitWith = committerFor(project, line, { mayPrompt: true });
  const merge = plain || combined?.kind !== "merged" ? combined : await combineWithBase(project, work, commitWith);
  const head = merge?.kind === "in-base" ? undefined : plain ?? (merge?.kind === "merged" ? merge.commit : undefined);
  if (!head) {
    throw new OpsError(`${namesOf(work)} has no work that ${under ?? base.name} lacks`, {
      "to record the approval": under ? undefined : `ops accept ${namesOf(work)}`,
    });
  }

  const name = work.milestones.map(branchWord).join("+");
  const branch = `${BRANCHES}/${name}`;
  const commit = await advance(project, { branch, head }, commitWith);
  const packet = await packetOf(project, work, options);
  const body = bodyOf(packet, work);
  const bodyFile = join(project.stateFolder, "pull-requests", `${name}.md`);
  writeByRename(bodyFile, body);
  const target = under ?? base.upstream?.remoteRef.replace("refs/heads/", "") ?? base.name;
  // A squash takes the title for its subject.
  const title = commitSubject(commitRules(lineSettings(project.settings, line)).style, { title: packet.name });
  const commands = [
    ["git", "push", "-u", base.upstream?.remote ?? project.git.remote, branch],
    ["gh", "pr", "create", "--base", target, "--head", branch, "--title", title, "--body-file", bodyFile],
  ];
  return {
    ...{ branch, commit, base: target, title, body, bodyFile },
    onceMerged: `ops accept ${namesOf({ milestones: withEarlier(alone) })}`,
    commands: commands.map((words) => words.map(shellWord).join(" ")),
  };
}

/** The work as it is on top of the open pull request before it, if there is one, and that one's branch. */
async function stacked(project: Project, alone: Work): Promise<{ work: Work; under?: string }> {
  // An earlier milestone that is in the base needn't be approved for this one to be proposed.
  const unmerged = (work: Work): Work => ({ ...work, earlier: work.earlier.filter(({ isMerged }) => !isMerged) });
  const before = unmerged(alone).earlier.at(-1)?.milestone;
  if (!before) return { work: unmerged(alone) };
  const listed = await project.git.run([
    "for-each-ref",
    "--format=%(objectname) %(refname)",
    `refs/heads/${BRANCHES}`,
    `refs/remotes/${project.git.remote}/${BRANCHES}`,
  ]);
  const [, commit, name] = outputLines(listed).map((row) => /^(\w+) .*\/(.*)/.exec(row) ?? [])
    .find(([, , name = ""]) => name.split("+").at(-1) === branchWord(before)) ?? [];
  const work = commit ? unmerged(await locateWork(project, alone, { stackedOn: commit })) : undefined;
  const lacking = work ? work.earlier[0]?.milestone : before;
  if (work && !lacking) return { work, under: `${BRANCHES}/${name}` };
  throw refusalOf("propose", alone, {
    why: `${lacking?.slug} comes before it, and has work that is in no pull request`,
    wayOut: `ops review ${shellWord(lacking?.slug ?? "")} --pr\nops review ${namesOf(alone)} --pr`,
  });
}

function branchWord({ slug }: Milestone): string {
  return slug.replace(/[^\p{L}\d_-]+/gu, "-");
}

/** The line's own commit, unless it would show work that was squashed in as new again, or carry a plan file. */
async function plainHead(
  { git }: Project,
  { prefix: { stretches: [first, more], replayed }, tips }: Work,
  combined?: Combined,
): Promise<string | undefined> {
  const isPlain = first && !more && replayed.length === 0 &&
    !(combined?.kind === "merged" && combined.leftOut.length > 0);
  return isPlain && await isAncestor(git, first.from, tips.target) ? first.to : undefined;
}

/** The branch may be pushed already, or hold a person's fixes, so it only ever moves forward. */
async function advance(
  project: Project,
  { branch, head }: { branch: string; head: string },
  commit: Committer,
): Promise<string> {
  const { git } = project;
  const [from] = await resolveCommits(git, [`refs/heads/${branch}`]);
  let to = head;
  if (from && !await isAncestor(git, from, head)) {
    const { tree, conflicts } = await mergeTrees(git, from, head);
    if (conflicts.length > 0) {
      throw new OpsError(`${branch} has commits that conflict with the milestone's work`, {
        in: conflicts.join("\n"),
        "to start it anew": `git branch -m ${shellWord(branch)} ${shellWord(`${branch}-old`)}\nthen run this again`,
      });
    }
    const isUnchanged = tree === await git.run(["rev-parse", `${from}^{tree}`]);
    to = isUnchanged
      ? from
      : await commit(tree, { parents: [from, head], wording: { title: `Update ${branch}`, type: "chore" } });
  }
  if (to === from || await moveBranch(project, branch, { from, to })) return to;
  throw new OpsError(`${branch} moved meanwhile`, { "to go on": "run this again" });
}

function bodyOf(
  packet: Packet,
  { prefix }: Work,
): string {
  const { objective, sensitive, alteredTests, subtasks, otherCommits, totals } = packet;
  const file = (file: FlaggedFile): string => `- ${codeSpan(pathsOf(file))} (${file.status})`;
  const section = (title: string, lines: string[]): string =>
    lines.length > 0 ? `## ${title}\n\n${lines.join("\n")}` : "";
  const line = ({ id, title, summary, commit, place, checks, attempts, cost }: PacketEntry): string => {
    const facts = [
      place === "existed" ? "said to exist already" : commit,
      checks,
      attempts && plural(attempts, "attempt"),
      cost && `cost ${cost}`,
    ];
    const known = facts.filter(Boolean).join("; ") || "no commit";
    return `- ${[id, inert(title)].filter(Boolean).join(" ")} (${known})${summary ? `\n  - ${inert(summary)}` : ""}`;
  };
  const claims = prefix.brought.flatMap(({ claims }) => claims);
  return [
    objective,
    `${plural(totals.files, "file")}, +${totals.added} -${totals.removed}.`,
    ...alertsOf(packet).map(([title, lines]) => section(title, lines.map((text) => `- ${inert(text)}`))),
    section("Changed workflows and instructions", sensitive.map(file)),
    section("Changed tests and files of the checks", alteredTests.map(file)),
    section("Subtasks", subtasks.map(line)),
    section("Follow-ups that agents propose", packet.followUps.map(({ id, text }) => `- ${id}: ${inert(text)}`)),
    section("Other commits", otherCommits.map(line)),
    // A squash that takes this text for its message is recognised by these, whatever was edited on the way.
    claims.map((token) => `Claim: ${token}`).join("\n"),
  ].filter(Boolean).join("\n\n") + "\n";
}

/** It hides nothing, calls nobody, loads no image and closes no issue. */
function inert(text: string): string {
  return withoutOrders(text).replace(/[<@]|!(?=\[)/g, "\\$&");
}
