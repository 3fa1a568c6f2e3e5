import { existsSync, lstatSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import checkpointsReadme from "../../checkpoints/README.md" with { type: "text" };
import planningReadme from "../../planning/README.md" with { type: "text" };
import { parseGate } from "../../src/gates/gate.ts";
import { nulSeparated, outputLines } from "../../src/git/git.ts";
import { commitRulesText, detectCommitRules } from "../../src/history/commit_rules.ts";
import { lineOfBranch } from "../../src/history/line_refs.ts";
import { CHECKPOINTS, type Files, MILESTONES, PLANNING, SETTINGS_FILE } from "../../src/plan/files.ts";
import { callerOf } from "../../src/project/caller.ts";
import { extendSettings } from "../../src/project/extend_settings.ts";
import { currentBranch, type Project, writableProjectOf } from "../../src/project/project.ts";
import type { CommitRules } from "../../src/settings/line_settings.ts";
import { AGENT_NAMES, type AgentName } from "../../src/settings/schema.ts";
import { diskFiles, diskPath } from "../../src/store/disk_files.ts";
import { appendLines, inFolder, readIfRegular } from "../../src/system/files.ts";
import { findProgram } from "../../src/system/find_program.ts";
import { setUpCentral, setUpTeam, sharingRepository } from "../../src/team/set_up.ts";
import { oneLine } from "../../src/text/plain.ts";
import { yamlString } from "../../src/text/yaml.ts";
import { siblingsOf } from "../../src/workspace/sandbox/siblings.ts";
import launcher from "../ops.js" with { type: "text" };
import { detectChecks } from "./checks/detect_checks.ts";
import { projectFolder } from "./checks/read/project_folder.ts";
import { detectPorts } from "./detect_ports.ts";
import { equipAgents } from "./equip_agents.ts";

const LAUNCHER = "tools/ops.js";
const SHORT_LINE = 80;
const OTHER_AGENTS = 'codex, gemini, opencode or { command: "sh build.sh" }';
const PRETTIER_IGNORE = ".prettierignore";

/** How `init` sets a project up. */
export interface InitOptions {
  /** Any folder of the project; the default is the current one. */
  cwd?: string;
  /** Shares the plan through the remote. */
  team?: boolean;
  /** Keeps the plan in a central store, and writes nothing into the project. */
  central?: boolean;
  /** Also installs the agents' hooks. */
  hooks?: boolean;
  /** Also registers `ops mcp` with the agents. */
  mcp?: boolean;
}

/** The answer of `ops init`. */
export interface InitResult {
  /** The project's folder, as an absolute path. */
  root: string;
  /** The files that were made or added to. Only a skill that nobody edited is ever replaced. */
  written: string[];
  /** The names of those that were found in the project. */
  toolchains: string[];
  /** What was detected; absent when the settings already had a `runner`. */
  detected?: Detected;
  /** Where each detected command came from. */
  sources?: Record<string, string>;
  /** Checks that the project has, but that wouldn't do here. */
  leftOut?: { command: string; source: string; why: string }[];
  /** What is odd but stopped nothing. */
  warnings: string[];
}

/** Sets a project up. Running it again adds only what is missing. */
export async function init(options: InitOptions = {}): Promise<InitResult> {
  const warnings: string[] = [];
  const found = await writableProjectOf(callerOf({ cwd: options.cwd, onWarning: (text) => warnings.push(text) }));
  if (options.team) await sharingRepository(found, options.central ?? found.centralStore !== undefined);
  const project = options.central ? await setUpCentral(found) : found;
  const files = diskFiles(project);
  const { toolchains, sources, leftOut, ...checks } = detectChecks(
    projectFolder(project.root, await projectFiles(project)),
    (text) => project.settings.runner || project.warn(text),
  );
  const detected: Detected | undefined = project.settings.runner ? undefined : {
    agent: AGENT_NAMES.find((name) => findProgram(name)),
    base: await detectBase(project),
    ...checks,
    ports: detectPorts(project.root),
    readable: siblingsOf(project),
    commit: await detectCommitRules(project),
  };
  const written: string[] = [];
  if (detected && await extendSettings(project, { runner: runnerSettingsText(detected, sources) })) {
    written.push(files.shown(SETTINGS_FILE));
  }

  const create = (path: string, text: string): void => {
    if (lstatSync(path, { throwIfNoEntry: false })) return;
    inFolder(path, () => writeFileSync(path, text, { flag: "wx" }));
    written.push(files.shown(path));
  };
  const second = `${PLANNING}/checkpoints`;
  const needsSecond = files.list(second) || isPutToOtherUse(diskFiles({ ...project, centralStore: undefined }));
  create(diskPath(project, `${needsSecond ? second : CHECKPOINTS}/README.md`), checkpointsReadme);
  create(diskPath(project, `${PLANNING}/README.md`), planningReadme);
  const inHome = project.centralStore !== undefined;
  if (!inHome) create(join(project.root, LAUNCHER), launcher);
  const hasLauncher = !inHome && isOwnLauncher(project);
  if (!inHome && keepFromPrettier(project)) written.push(PRETTIER_IGNORE);
  if (options.team) written.push(...(await setUpTeam(project)).filter((name) => !written.includes(name)));
  written.push(...equipAgents(project, { hooks: options.hooks, mcp: options.mcp, inHome, hasLauncher }));

  if (!project.repository) {
    warnings.push("this isn't a git repository; the tracker works here, but `ops autobuild` needs one");
  }
  const told = detected && { detected, sources, leftOut };
  return { root: project.root, written, toolchains, ...told, warnings: [...new Set(warnings)] };
}

/** Ops keeps every byte of a plan, so `prettier --check .` would turn the base red once one is committed. */
function keepFromPrettier({ root }: Project): boolean {
  const ignored = readIfRegular(join(root, PRETTIER_IGNORE)) ?? "";
  if (ignored.includes(MILESTONES) || !readIfRegular(join(root, "package.json"))?.includes('"prettier"')) return false;
  appendLines(join(root, PRETTIER_IGNORE), ignored, [MILESTONES, CHECKPOINTS, PLANNING].map((folder) => `/${folder}/`));
  return true;
}

/** Warns of another program's file in its place. */
function isOwnLauncher({ root, warn }: Project): boolean {
  if (readIfRegular(join(root, LAUNCHER))?.includes("Starts the installed autobuild")) return true;
  const whose = existsSync(join(root, "ops.config.json")) ? "Cauce's" : "your own";
  warn(
    `${whose} ${LAUNCHER} was left in place, so \`node ${LAUNCHER}\` doesn't start autobuild: type \`ops\`, or delete that file and run \`ops init\` again`,
  );
  return false;
}

/** The files that are committed, or would be. Outside a repository, those at the top. */
async function projectFiles({ repository, root, git }: Project): Promise<string[]> {
  if (!repository) return readdirSync(root);
  return nulSeparated(await git.run(["-C", root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"]));
}

/** Whether `checkpoints/` holds anything but checkpoints, as a folder of models does. */
function isPutToOtherUse(files: Files): boolean {
  return (files.list(CHECKPOINTS) ?? []).some((name) => {
    if (name === ".DS_Store" || name === ".gitkeep") return false;
    if (name.toLowerCase() === "readme.md") return false;
    const fields = /\.md$/i.test(name) && parseGate(name, files.read(`${CHECKPOINTS}/${name}`)).frontMatter?.fields;
    return !fields || !("status" in fields || "hito" in fields);
  });
}

/** The branch that the remote calls its default, else main, else master, else the current one. */
async function detectBase(project: Project): Promise<string | undefined> {
  if (!project.repository) return undefined;
  const tracking = `refs/remotes/${project.git.remote}/`;
  const listed = await project.git.run([
    "for-each-ref",
    "--format=%(refname) %(symref)",
    "refs/heads",
    `${tracking}HEAD`,
  ]);
  const branches = new Set(outputLines(listed).map((row) => row.split(" ")[0]));
  const remoteDefault = listed.split(` ${tracking}`)[1]?.split("\n", 1)[0];
  const known = [remoteDefault, "main", "master"].find((name) => name && branches.has(`refs/heads/${name}`));
  const current = await currentBranch(project);
  return known ?? (lineOfBranch(current) ? undefined : current);
}

/** The `runner` settings that `init` found for a project. */
export interface Detected {
  /** The first coding CLI that is installed. */
  agent: AgentName | undefined;
  /** The remote's default branch, else main, else master, else the current one. */
  base: string | undefined;
  /** The checks; empty when none was found. */
  verify: string[];
  /** The commands that prepare a worktree for them. */
  setup: string[];
  /** The folders that stay when a worktree is cleaned. */
  cache: string[];
  /** Those of this machine that a build may reach. */
  ports: number[];
  /** The paths outside the repository that the project's manifests depend on. */
  readable: string[];
  /** Only the rules that the repository shows. */
  commit: Partial<CommitRules>;
}

/** The `runner` block that `ops init` writes. With no checks `verify` is a comment, so that a run asks for it. */
function runnerSettingsText(
  { agent, base, verify, setup, cache, ports, readable, commit }: Detected,
  sources: Record<string, string>,
): string {
  const list = (commands: string[]): string => `[${commands.map(yamlString).join(", ")}]`;
  const withSources = (key: string, commands: string[]): string[] => {
    const from = commands.map((command) => ` # from ${oneLine(sources[command] ?? "")}`);
    const short = `  ${key}: ${list(commands)}`;
    return new Set(from).size === 1 && short.length <= SHORT_LINE
      ? [short + from[0]]
      : [`  ${key}:`, ...commands.map((command, index) => `    - ${yamlString(command)}${from[index]}`)];
  };
  return [
    "runner:",
    "  humanCheckpointBetweenMilestones: true",
    `  agent: ${agent ?? "claude"} # ${agent ? "claude," : "none was found: install it, or write"} ${OTHER_AGENTS}`,
    ...verify.length > 0
      ? withSources("verify", verify)
      : ["  # verify: [npm test] # required to run; [] means no checks"],
    ...setup.length > 0 ? withSources("setup", setup) : [],
    ...cache.length > 0 ? [`  cache: ${list(cache)}`] : [],
    ...ports.length > 0 ? [`  ports: [${ports.join(", ")}] # of this machine, for builds to reach`] : [],
    ...readable.length > 0 ? [`  readable: ${list(readable)}`] : [],
    ...Object.keys(commit).length > 0 ? [`  ${commitRulesText(commit)}`] : [],
    ...base ? [`  base: ${yamlString(base)}`] : [],
    "",
  ].join("\n");
}
