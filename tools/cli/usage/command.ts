import type { Caller } from "../../../src/project/caller.ts";

/** A flag. With `value`, which names its argument in the help, it takes one. */
export interface Flag {
  help: string;
  value?: string;
  short?: string;
  /** It may be given more than once. */
  multiple?: true;
}

export type Flags = Record<string, Flag>;

export type FlagValues<F extends Flags> = {
  [Name in keyof F]?: F[Name] extends { multiple: true } ? string[]
    : F[Name] extends { value: string } ? string
    : boolean;
};

/** What a command has to say: `json` under `--json`, else `text`. A command that printed as it went gives neither. */
export interface Reply {
  json?: unknown;
  text?: string;
  /** Those that are part of an operation's answer, for stderr. */
  warnings?: readonly string[];
  exitCode?: number;
}

export interface Input<F extends Flags> {
  args: string[];
  flags: FlagValues<F> & { json?: boolean };
  /** To give to operations. Its warnings go to stderr. */
  caller: Caller;
  /** Takes over Ctrl-C and SIGTERM, and gives the signal that they abort. */
  interruption(): AbortSignal;
  commands: Record<string, Listed>;
}

export interface Command<F extends Flags = Flags> {
  /** The arguments as the help shows them, which also says how many there may be: `<name> [X.Y] <text...>`. */
  args?: string;
  /** More than the summary says, for `--help`. */
  details?: string;
  example: string;
  flags?: F;
  run(input: Input<F>): Promise<Reply>;
}

/** A command's name leads to this, so that only the one in use is loaded. */
export interface Listed {
  summary: string;
  load(): Promise<{ command: Command }>;
}

export function defineCommand<const F extends Flags>(command: Command<F>): Command {
  return command as unknown as Command;
}
