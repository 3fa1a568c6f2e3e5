import { isAbsolute, join } from "node:path";
import { lateBuiltin } from "./late_builtin.ts";

/** What git exports to hooks and aliases to tie them to one repository: `git rev-parse --local-env-vars`. */
const REPOSITORY_VARIABLE =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|IMPLICIT_WORK_TREE|GRAFT_FILE|SHALLOW_FILE|CONFIG)$/;

/** This process's environment without anything that points git at a repository, and with no password prompts. */
export function detachedEnvironment(): Record<string, string | undefined> {
  const inherited = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLE.test(name));
  return { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: "0", GCM_INTERACTIVE: "never" };
}

export function homeFolder(): string {
  return process.env.HOME || lateBuiltin<typeof import("node:os")>("node:os").homedir();
}

/** Where build worktrees live. */
export function stateHome(): string {
  const chosen = process.env.XDG_STATE_HOME;
  return join(chosen && isAbsolute(chosen) ? chosen : join(homeFolder(), ".local", "state"), "ops");
}

/** The folder that holds central stores and snapshots, one subfolder a project. */
export function centralRoot(): string {
  return process.env.MILESTONE_CENTRAL_ROOT || join(homeFolder(), ".claude", "projects");
}
