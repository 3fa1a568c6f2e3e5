import { delimiter, isAbsolute, join, resolve } from "node:path";
import { FLUSHED, type Git, openGit } from "../git/git.ts";
import { gitConfigFor, type Identity, identityOf } from "../git/identity.ts";
import { type ObjectReader, openObjectReader } from "../git/object_reader.ts";
import type { Repository } from "../git/repository.ts";
import type { Project } from "../project/project.ts";
import type { Environment } from "../system/child.ts";
import { detachedEnvironment } from "../system/environment.ts";
import { isWithin, resolvedPath } from "../system/files.ts";
import { openShellPool, type ShellPool } from "../system/shell_pool.ts";
import { isOlder } from "../system/version.ts";
import { OpsError } from "../text/errors.ts";
import type { PrivateNetwork } from "./network/private_network.ts";
import {
  anchoredFilters,
  type Borrowed,
  borrowFrom,
  confinedConfig,
  type GitSetting,
  readGitSettings,
} from "./own_repository.ts";
import { openPins, type Pins } from "./pins.ts";
import { readToolSettings, type ToolSettings } from "./sandbox/tool_settings.ts";
import { copiedFiles, findSecrets, type Secrets } from "./secrets.ts";

const SEARCH_PATHS = ["PATH", "PYTHONPATH", "NODE_PATH", "UV_PROJECT_ENVIRONMENT", "CARGO_TARGET_DIR"];
const OLDEST_GIT = "2.38";

/** What it takes to run commands in worktrees. A run has one, and so does a command that checks a tree once. */
export interface Host {
  project: Project & { repository: Repository };
  identity: Identity;
  objects: ObjectReader;
  shells: ShellPool;
  /** What agents and checks inherit. */
  env: Environment;
  secrets: Secrets;
  /** The checkout's own git settings, and as `-c` settings, its filters for a worktree. */
  gitSettings: GitSetting[];
  filters: string[];
  pins: Pins;
  /** Those that its worktrees do without. */
  missingSubmodules: Set<string>;
  /** By a worktree's folder: its network, and the way to end its services. */
  networks: Map<string, PrivateNetwork>;
  services: Map<string, () => Promise<void>>;
  /** The hosts that each subtask's commands asked the proxy for. */
  traffic: Map<string, Map<string, "reached" | "refused">>;
  /** By line: the tracked files that the checks were seen to rewrite even on an untouched tip. */
  alwaysRewritten: Map<string | undefined, string[]>;
  tools(): ToolSettings;
  borrowed(): Promise<Borrowed>;
  close(): Promise<void>;
}

/** Checks that git will do, and gathers what running commands in worktrees takes. Close it when done. */
export async function openHost(project: Project): Promise<Host> {
  const { repository } = project;
  if (!repository) {
    throw new OpsError(`${project.root} isn't in a git repository`, {
      "to go on": "git init && git add -A && git commit",
    });
  }
  const [identity, { local: gitSettings, global }] = await Promise.all([
    identityOf(project.git),
    // An older git may lack the flags for this, and its version is the better complaint.
    readGitSettings(project.git).catch(() => ({ local: [], global: [] })),
    requireGitVersion(project.git),
  ]);
  const [shells, objects] = [openShellPool(), openObjectReader(repository.top)];
  const git = openGit(repository.top, {
    config: [...gitConfigFor(identity), ...FLUSHED],
    shells,
    remote: () => project.git.remote,
    interruption: project.signal,
  });
  const env = buildEnvironment([repository.top, repository.worktree]);
  const pins = openPins(git, project);
  const [networks, services]: [Host["networks"], Host["services"]] = [new Map(), new Map()];
  let borrowed: Promise<Borrowed> | undefined;
  let tools: ToolSettings | undefined;
  return {
    project: { ...project, repository, git },
    identity,
    objects,
    shells,
    env,
    secrets: findSecrets(env, copiedFiles(project)),
    gitSettings,
    filters: anchoredFilters(gitSettings, repository.top).map((setting) => setting.join("=")),
    pins,
    missingSubmodules: new Set(),
    networks,
    services,
    traffic: new Map(),
    alwaysRewritten: new Map(),
    tools: () => tools ??= readToolSettings(env, project.root, confinedConfig(global)),
    borrowed: () => borrowed ??= borrowFrom(git, gitSettings),
    async close() {
      await pins.release();
      await Promise.all([...services.values()].map((stop) => stop()));
      for (const network of networks.values()) network.close();
      for (const helper of [objects, shells]) helper.close();
    },
  };
}

/** From now on, the host works under the settings of `saved`, which is its project opened again. */
export function adoptSettings(host: Host, saved: Project): void {
  const { settings, settingsText } = saved;
  if (JSON.stringify(settings.milestone_sync) !== JSON.stringify(host.project.settings.milestone_sync)) {
    throw new OpsError("`milestone_sync` has changed, so the plan is no longer where this run has its claims", {
      "to go on": "run this again",
    });
  }
  Object.assign(host.project, { settings, settingsText });
  host.secrets = findSecrets(host.env, copiedFiles(saved));
}

export async function requireGitVersion(git: Git): Promise<string> {
  const version = /\d+\.\d+(\.\d+)?/.exec(await git.run(["version"]))?.[0] ?? "0";
  if (!isOlder(version, OLDEST_GIT)) return version;
  throw new OpsError(`git ${version} is too old`, { fix: `install git ${OLDEST_GIT} or later` });
}

/** What an active virtualenv, `npm run` or the shell says about the folder that ops was started in. */
const ABOUT_THE_CHECKOUT =
  /^(VIRTUAL_ENV(_PROMPT)?|POETRY_ACTIVE|PIPENV_ACTIVE|INIT_CWD|OLDPWD|npm_(package|lifecycle)_.*|npm_config_local_prefix)$/;

/** A run that an agent started isn't part of that agent's conversation. */
const OF_A_CONVERSATION = /^(CLAUDECODE|CLAUDE_CODE_(ENTRYPOINT|SESSION_ID|SSE_PORT|(CHILD|MESSAGING)_\w+))$/;

/** The environment of agents and checks. With an editable install, a path into the checkout would test the wrong tree. */
function buildEnvironment(checkouts: readonly string[]): Environment {
  const inherited = detachedEnvironment();
  const env = Object.fromEntries(
    Object.entries(inherited).filter(([name]) => !ABOUT_THE_CHECKOUT.test(name) && !OF_A_CONVERSATION.test(name)),
  );
  const spellings = (path: string): string[] => [resolve(path), resolvedPath(resolve(path))];
  const venv = inherited.VIRTUAL_ENV ? [join(inherited.VIRTUAL_ENV, "bin")] : [];
  const barred = [...checkouts, ...venv].flatMap(spellings);
  const isBarred = (entry: string): boolean =>
    isAbsolute(entry) && spellings(entry).some((path) => barred.some((folder) => isWithin(path, folder)));
  for (const name of SEARCH_PATHS) {
    const kept = env[name]?.split(delimiter).filter((entry) => !isBarred(entry)).join(delimiter);
    if (kept) env[name] = kept;
    else delete env[name];
  }
  // Python trusts its bytecode for a file of the same size and second, which two checkouts in a row can give.
  return { PYTHONDONTWRITEBYTECODE: "1", ...env };
}
