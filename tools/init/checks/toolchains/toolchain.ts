import { type CommandRole, namesWholeSuite, roleOfRecipe } from "../read/meaning.ts";
import type { ProjectFolder } from "../read/project_folder.ts";
import { reachedBy } from "../read/recipes.ts";

/** A command that a toolchain knows. */
export interface KnownCommand {
  role: CommandRole;
  /** As it runs here, which may differ from how CI wrote it. */
  words: string[];
  /** The tool or the script. A second command with the same one is taken for a variant. */
  tool: string;
  /** It runs only some of the tests. */
  isPartial?: boolean;
  /** It is the project's own script, so it may run any toolchain. */
  isRecipe?: boolean;
  variables?: Record<string, string>;
}

/** What the chosen checks ask of `setup`. */
export interface SetupNeeds {
  /** Every line that they reach. */
  lines: string;
  /** How CI installs, in the jobs that they come from. */
  installs: string[][];
  /** The scripts of CI's jobs. */
  scripts: string[];
}

/** One ecosystem in one folder. */
export interface Toolchain {
  name: string;
  /** The file that shows it. */
  manifest: string;
  /** What checks it when CI doesn't say. */
  checks: KnownCommand[];
  setup(needs: SetupNeeds): string[];
  recognise(words: string[]): KnownCommand | undefined;
  /** Matches a script's lines when they run its tests. */
  testedBy: RegExp;
  /** What must come before a script that calls its programs. */
  activation?: string;
  /** Nothing shows that it has tests, so it is checked only if nothing else is. */
  isIncidental?: boolean;
  /** It checks the packages of its ecosystem in the folders under it. */
  isWorkspace?: boolean;
  /** Only folders whose tool tracks its own inputs, so that a stale one changes no result. */
  cache?: string[];
}

/** A command with no word that needs quoting. */
export function known(role: CommandRole, tool: string, command: string): KnownCommand {
  return { role, tool, words: command.split(" ") };
}

/** A call of one of the project's own scripts or targets, if its name says that it checks something. */
export function recipeCall(folder: ProjectFolder, name: string, words: string[]): KnownCommand | undefined {
  const role = roleOfRecipe(name, reachedBy(words.join(" "), folder));
  return role && { role, words, tool: name, isRecipe: true, isPartial: !namesWholeSuite(name) };
}
