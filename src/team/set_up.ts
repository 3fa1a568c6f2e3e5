import { existsSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { remoteFailure } from "../git/contact.ts";
import { branchAt, type Git, nulSeparated, openGit } from "../git/git.ts";
import { hasRemote, listRemote, push } from "../git/remote.ts";
import { findRepository } from "../git/repository.ts";
import { MILESTONES, PLANNING, SETTINGS_FILE } from "../plan/files.ts";
import { type Project, projectOf } from "../project/project.ts";
import { commitRules } from "../settings/line_settings.ts";
import { addSettings } from "../store/add_settings.ts";
import { diskFiles } from "../store/disk_files.ts";
import { originOf, originPointer } from "../store/locate.ts";
import { buildCommit, signatures } from "../store/shared/publish.ts";
import { isSharedPath } from "../store/shared/remote_files.ts";
import { centralRoot } from "../system/environment.ts";
import { appendLines, inFolder, readIfExists } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";
import { shellWord } from "../text/plain.ts";
import { yamlString } from "../text/yaml.ts";
import { teamPull, teamPush } from "./sync.ts";

const OWN_BRANCH = "planning";

/** Creates the project's central store, unless it has one, and gives the project as it then opens. */
export function setUpCentral(project: Project): Promise<Project> {
  if (project.centralStore) return Promise.resolve(project);
  if (existsSync(join(project.root, SETTINGS_FILE))) {
    const store = shellWord(join(centralRoot(), project.key, "milestones"));
    throw new OpsError(`${project.root} has its own ${SETTINGS_FILE}, which would win over a central store`, {
      "to move it": `mkdir -p ${shellWord(join(centralRoot(), project.key))} && mv ${MILESTONES} ${store}`,
    });
  }
  const create = (path: string, text: string): void => inFolder(path, () => writeFileSync(path, text));
  create(join(centralRoot(), project.key, "milestones", "config.yml"), "");
  const origin = project.repository && originOf(project.repository);
  if (origin) create(originPointer(origin), `${project.key}\n`);
  return projectOf(project);
}

/** Git in the repository that would hold the shared plan. Throws when there is nobody to share it with. */
export async function sharingRepository(project: Project, isCentral: boolean): Promise<{ git: Git; branch: string }> {
  const central = existsSync(centralRoot()) ? findRepository(realpathSync(centralRoot())) : undefined;
  const repository = isCentral ? central : project.repository;
  const git = isCentral ? central && openGit(central.top) : project.git;
  if (!repository || !git || !await hasRemote(git)) {
    throw new OpsError("a team shares its plan through a git remote, and there is none", {
      "to go on": isCentral ? "ops team join <url>" : "git remote add origin <url>",
    });
  }
  return { git, branch: isCentral ? await branchAt(repository) ?? "main" : OWN_BRANCH };
}

/** Turns sharing on, creates the shared branch if the remote lacks it, and publishes the plan. Gives what it changed. */
export async function setUpTeam(project: Project): Promise<string[]> {
  const sync = project.settings.milestone_sync;
  if (sync && !sync.enabled) {
    throw new OpsError("the settings turn `milestone_sync` off", { "to go on": "write `enabled: true` there" });
  }
  const { git, branch: usual } = await sharingRepository(project, project.centralStore !== undefined);
  const branch = sync ? sync.branch : usual;
  const changed = branch &&
      await createBranch(git, branch, {
        ...commitRules(project.centralStore ? {} : project.settings.runner),
        stateFolder: project.stateFolder,
      })
    ? [`${git.remote}/${branch}`]
    : [];
  const block = `milestone_sync:\n  enabled: true\n  branch: ${yamlString(usual)}\n`;
  if (await addSettings(project, { milestone_sync: block })) changed.push(diskFiles(project).shown(SETTINGS_FILE));
  if (branch === OWN_BRANCH && !project.centralStore && await ignoreSharedFiles(project)) changed.push(".gitignore");

  await teamPush(project);
  if ((await teamPull(project)).result === "diverged") {
    project.warn("some files differ from the shared branch; see: ops team check");
  }
  return changed;
}

async function createBranch(git: Git, branch: string, rules: Parameters<typeof buildCommit>[2]): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  const listed = await listRemote(git, [git.remote, ref]);
  if (listed.code !== 0) throw remoteFailure(git, `reach ${git.remote}`, listed.stderr);
  if (listed.stdout) return false;
  const commit = await buildCommit(git, {
    parent: undefined,
    summary: "start the shared plan",
    signatures: await signatures(git),
    files: [],
  }, rules);
  const outcome = await push(git, [{ ref, to: commit }]);
  if (outcome.kind === "refused" || outcome.kind === "unknown") {
    throw remoteFailure(git, `create ${git.remote}/${branch}`, outcome.cause);
  }
  return outcome.kind === "pushed";
}

async function ignoreSharedFiles(project: Project): Promise<boolean> {
  const tracked = nulSeparated(
    await openGit(project.root).run(["ls-files", "-z", "--", MILESTONES, PLANNING, "checkpoints"]),
  );
  const checkpoints = diskFiles(project).list(`${PLANNING}/checkpoints`) ? `${PLANNING}/checkpoints` : "checkpoints";
  const rules = [
    `${MILESTONES}/*.md`,
    `${MILESTONES}/plans/*.md`,
    `${checkpoints}/*.md`,
    `${PLANNING}/human/*.md`,
    `${PLANNING}/AWAITING_REVIEW.md`,
  ];
  const stillTracked = tracked.filter((path) =>
    isSharedPath(path) && (!path.startsWith("checkpoints/") || checkpoints === "checkpoints")
  );
  if (stillTracked.length > 0) {
    const paths = stillTracked.map(shellWord).join(" ");
    project.warn(
      `the plan is still tracked on this branch too; to end that: git rm --cached -q ${paths}`,
    );
  }
  const file = join(project.root, ".gitignore");
  const text = readIfExists(file) ?? "";
  if (text.includes(`/${rules[0]}`)) return false;
  const lines = [
    `# Shared on the branch \`${OWN_BRANCH}\` by ops`,
    ...rules.map((rule) => `/${rule}`),
    `!/${checkpoints}/README.md`,
  ];
  appendLines(file, text, lines);
  return true;
}
