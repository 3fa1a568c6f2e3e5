import { lstatSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import checkpointsReadme from "../../checkpoints/README.md" with { type: "text" };
import planningReadme from "../../planning/README.md" with { type: "text" };
import { parseGate } from "../../src/gates/gate.ts";
import { outputLines } from "../../src/git/git.ts";
import { commitRulesText, detectCommitRules } from "../../src/history/commit_rules.ts";
import { lineOfBranch } from "../../src/history/line_refs.ts";
import { CHECKPOINTS, type Files, PLANNING, SETTINGS_FILE } from "../../src/plan/files.ts";
import { callerOf } from "../../src/project/caller.ts";
import { extendSettings } from "../../src/project/extend_settings.ts";
import { currentBranch, type Project, writableProjectOf } from "../../src/project/project.ts";
import type { CommitRules } from "../../src/settings/line_settings.ts";
import { AGENT_NAMES, type AgentName } from "../../src/settings/schema.ts";
import { diskFiles, diskPath } from "../../src/store/disk_files.ts";
import { inFolder } from "../../src/system/files.ts";
import { findProgram } from "../../src/system/find_program.ts";
import { setUpCentral, setUpTeam, sharingRepository } from "../../src/team/set_up.ts";
import { yamlString } from "../../src/text/yaml.ts";
import { siblingsOf } from "../../src/workspace/sandbox/siblings.ts";
import launcher from "../ops.js" with { type: "text" };
import { detectToolchains } from "./detect_checks.ts";
import { detectPorts } from "./detect_ports.ts";
import { equipAgents } from "./equip_agents.ts";

export interface InitOptions {
  cwd?: string;
  /** Shares the plan through the remote. */
  team?: boolean;
  /** Keeps the plan in a central store, and writes nothing into the project. */
  central?: boolean;
  /** Also installs the agents' hooks. */
  hooks?: boolean;
}

export interface InitResult {
  root: string;
  /** The files that were made or added to. Only a skill that nobody edited is ever replaced. */
  written: string[];
  toolchains: string[];
  /** What was detected; absent when the settings already had a `runner`. */
  detected?: Detected;
  warnings: string[];
}

/** Sets a project up. Running it again adds only what is missing. */
export async function init(options: InitOptions = {}): Promise<InitResult> {
  const warnings: string[] = [];
  const found = await writableProjectOf(callerOf({ cwd: options.cwd, onWarning: (text) => warnings.push(text) }));
  if (options.team) await sharingRepository(found, options.central ?? found.centralStore !== undefined);
  const project = options.central ? await setUpCentral(found) : found;
  const files = diskFiles(project);
  const toolchains = detectToolchains(project.root);
  const detected: Detected | undefined = project.settings.runner ? undefined : {
    agent: AGENT_NAMES.find((name) => findProgram(name)),
    base: await detectBase(project),
    verify: toolchains.flatMap(({ verify }) => verify),
    setup: toolchains.flatMap(({ setup }) => setup),
    cache: toolchains.flatMap(({ cache = [] }) => cache),
    ports: detectPorts(project.root),
    readable: siblingsOf(project),
    commit: await detectCommitRules(project),
  };
  const written: string[] = [];
  if (detected && await extendSettings(project, { runner: runnerSettingsText(detected) })) {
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
  if (!project.centralStore) create(join(project.root, "tools", "ops.js"), launcher);
  if (options.team) written.push(...(await setUpTeam(project)).filter((name) => !written.includes(name)));
  written.push(...equipAgents(project, { hooks: options.hooks, inHome: project.centralStore !== undefined }));

  if (!project.repository) {
    warnings.push("this isn't a git repository; the tracker works here, but `ops autobuild` needs one");
  }
  const names = toolchains.map(({ name }) => name);
  return { root: project.root, written, toolchains: names, detected, warnings: [...new Set(warnings)] };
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

export interface Detected {
  agent: AgentName | undefined;
  base: string | undefined;
  verify: string[];
  setup: string[];
  cache: string[];
  ports: number[];
  readable: string[];
  commit: Partial<CommitRules>;
}

/** The `runner` block that `ops init` writes. What it couldn't detect is a comment, so that a run asks for it. */
function runnerSettingsText({ agent, base, verify, setup, cache, ports, readable, commit }: Detected): string {
  const list = (commands: string[]): string => `[${commands.map(yamlString).join(", ")}]`;
  return [
    "runner:",
    "  humanCheckpointBetweenMilestones: true",
    `  agent: ${agent ?? "claude"} # claude, codex, gemini, opencode or { command: "sh build.sh" }`,
    verify.length > 0 ? `  verify: ${list(verify)}` : "  # verify: [npm test] # required to run; [] means no checks",
    ...setup.length > 0 ? [`  setup: ${setup.length > 1 ? list(setup) : yamlString(setup[0] ?? "")}`] : [],
    ...cache.length > 0 ? [`  cache: ${list(cache)}`] : [],
    ...ports.length > 0 ? [`  ports: [${ports.join(", ")}] # of this machine, for builds to reach`] : [],
    ...readable.length > 0 ? [`  readable: ${list(readable)}`] : [],
    ...Object.keys(commit).length > 0 ? [`  ${commitRulesText(commit)}`] : [],
    ...base ? [`  base: ${yamlString(base)}`] : [],
    "",
  ].join("\n");
}
