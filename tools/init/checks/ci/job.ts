import { mappingOf } from "../read/project_folder.ts";
import type { ScriptCommand } from "../read/shell_script.ts";

/** A job that CI runs for a pull request. */
export interface CiJob {
  file: string;
  name: string;
  /** All that it is called, its stage included. */
  titles: string;
  commands: ScriptCommand[];
  /** The text of its scripts. */
  script: string;
  /** The containers that CI starts beside it. */
  services: string[];
}

export const NEEDS_SECRETS = "it needs CI's secrets";
/** Which of a job's steps need them can't be told. */
export const AMONG_SECRETS = "its job has CI's secrets";

/** These only dress up the output, or describe CI's machine. Those of a database could name the person's own. */
const NOT_CARRIED =
  /COLOR|BACKTRACE|VERSION|^CI$|TELEMETRY|NOLOGO|CACHE|REGISTRY|IMAGE|INCREMENTAL|TOOLCHAIN|SYSTEM|^(GIT|GITHUB|PIP|UV|HUSKY|DOTNET|TURBO|NX)(_|$)|^(CC|CXX|CARGO|GO111MODULE|PATH)$|_(HOME|DIR)$|DATABASE|(^|_)(DB|HOST|PORT|URL|USER|PASSWORD)(_|$)|^(PG|POSTGRES|MYSQL|REDIS)/i;

/** Gives commands those of CI's variables that are plain and mean the same here, and an objection if they have none. */
export function inSetting(commands: ScriptCommand[], variables: unknown, objection?: string): ScriptCommand[] {
  const carried = Object.entries(mappingOf(variables)).filter((entry): entry is [string, string] =>
    typeof entry[1] === "string" && /^[A-Za-z_]\w*$/.test(entry[0]) && !NOT_CARRIED.test(entry[0]) &&
    !/[$`\n]|^[/~]|:\/\/|^$/.test(entry[1])
  );
  return commands.map((command) => ({
    ...command,
    variables: { ...Object.fromEntries(carried), ...command.variables },
    objection: command.objection === NEEDS_SECRETS ? NEEDS_SECRETS : objection ?? command.objection,
  }));
}
