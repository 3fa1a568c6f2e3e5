import { details } from "../plan/details.ts";
import type { Subtask } from "../plan/milestone.ts";
import type { CommitStyle } from "../text/commit_message.ts";
import { OpsError } from "../text/errors.ts";
import type { Settings } from "./schema.ts";

type Written = NonNullable<Settings["runner"]>;
type WithoutDefault = "model" | "verify" | "base" | "checkJobs" | "budgetUsd" | "notify";

/** The runner's settings for one line, with defaults filled in. */
export type LineSettings = Required<Omit<Written, WithoutDefault>> & Pick<Written, WithoutDefault>;

export function lineSettings(settings: Settings, line: string): LineSettings {
  const own = settings.lines && Object.hasOwn(settings.lines, line) ? settings.lines[line] : {};
  const written = { ...settings.runner, ...own };
  return {
    humanCheckpointBetweenMilestones: false,
    agent: ["claude"],
    verifyMilestone: [],
    setup: [],
    fix: [],
    cache: [],
    copy: [],
    jobs: 1,
    attempts: 3,
    taskMinutes: 60,
    idleMinutes: 10,
    protect: [],
    sandbox: true,
    writable: [],
    readable: [],
    env: {},
    network: ["public"],
    ports: [],
    services: [],
    commit: {},
    review: false,
    allowPush: false,
    leaseMinutes: 15,
    ...written,
  };
}

/** The `commit` setting, with its defaults filled in. */
export interface CommitRules {
  /** The default is `plain`. */
  style: CommitStyle;
  /** Whether commits are signed, which by default they aren't. */
  sign: boolean;
}

export function commitRules({ commit }: Pick<Written, "commit"> = {}): CommitRules {
  return { style: "plain", sign: false, ...commit };
}

/** Whether an agent of the line is a coding CLI, which has instruction files and prints events, and not a plain command. */
export function hasCli({ agent }: LineSettings): boolean {
  return agent.some((one) => typeof one === "string" || !("command" in one));
}

export function requireChecks({ verify }: LineSettings, name: string): string[] {
  if (verify) return verify;
  throw new OpsError(`no \`verify\` is set for line ${name}, so nothing could be called done`, {
    fix: "under `runner:` in .milestones/config.yml, write `verify: [npm test]`, or `verify: []` for no checks",
  });
}

/** The line's checks, then the subtask's own. */
export function checksOf({ verify = [] }: LineSettings, subtask: Subtask): string[] {
  return [...verify, ...details(subtask).checks];
}
