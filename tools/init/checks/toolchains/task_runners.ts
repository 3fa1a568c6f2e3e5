import { posix } from "node:path";
import type { ProjectFolder } from "../read/project_folder.ts";
import { isShellFile, JUSTFILES, MAKEFILES, rulesIn } from "../read/recipes.ts";
import { folderAt } from "../read/shell_script.ts";
import { type KnownCommand, recipeCall, type Toolchain } from "./toolchain.ts";

/** Make, just and shell scripts. They usually wrap another toolchain, so they are a last resort unless CI calls them. */
export function taskRunners(folder: ProjectFolder): Toolchain[] {
  const common = { setup: () => [], testedBy: /(?!)/, isIncidental: true };
  const runners = (["make", "just"] as const).flatMap((runner): Toolchain[] => {
    const manifest = (runner === "make" ? MAKEFILES : JUSTFILES).find((name) => folder.has(name));
    if (!manifest) return [];
    const rules = rulesIn(folder, runner);
    function recognise(words: string[]): KnownCommand | undefined {
      const targets = words.slice(1).filter((word) => !/^-|=|^\d+$/.test(word));
      if (words[0] !== runner || !targets.every((target) => rules.has(target))) return undefined;
      if (targets.every((target) => target === "all")) return { role: "build", tool: "all", words, isRecipe: true };
      const calls = targets.flatMap((target) => recipeCall(folder, target, words) ?? []);
      if (calls.length < targets.filter((target) => !/^(all|clean)$/.test(target)).length) return undefined;
      const call = calls.find(({ role }) => role === "test") ?? calls[0];
      // By GNU's convention this target runs the tests.
      return call?.tool === "check" && !rules.has("test") ? { ...call, role: "test" } : call;
    }
    const test = recognise([runner, "test"]) ?? recognise([runner, "check"]) ?? recognise([runner, "tests"]);
    return [{ ...common, name: runner === "make" ? "Make" : runner, manifest, checks: test ? [test] : [], recognise }];
  });

  function recognise(words: string[]): KnownCommand | undefined {
    if (words[0] === "cp") return copiesSettings(folder, words) ? { role: "prepare", tool: "cp", words } : undefined;
    const isInterpreted = /^((ba)?sh|node|python3?|ruby|php|perl)$/.test(words[0] ?? "");
    const file = words[isInterpreted ? 1 : 0] ?? "";
    const call = (isInterpreted ? folder.has(file) : isShellFile(folder, file))
      ? recipeCall(folder, posix.parse(file).name, words)
      : undefined;
    // A script named `build` tends to package, for a release.
    return call?.role === "build" ? undefined : call;
  }
  const [script] = folder.matching(/^((scripts?|bin)\/)?(run[-_]?)?tests?(\.sh)?$/).filter((file) =>
    isShellFile(folder, file)
  );
  const test = script && recognise([`./${script}`]);
  return [...runners, { ...common, name: "shell", manifest: script ?? "", checks: test ? [test] : [], recognise }];
}

/** As `cp .env.example .env` does: a file of the project, to a place in it that is free. */
function copiesSettings(folder: ProjectFolder, [, from = "", to, ...more]: string[]): boolean {
  return more.length === 0 && folder.has(from) && folderAt(".", to) !== undefined && !folder.has(to ?? "");
}
