import { posix } from "node:path";
import { type CommandRole, TEST_RUNNER } from "../read/meaning.ts";
import { mappingOf, type ProjectFolder, textsOf } from "../read/project_folder.ts";
import { packagesUnder, reachedBy, type Recipes, scriptsIn } from "../read/recipes.ts";
import { known, type KnownCommand, recipeCall, type Toolchain } from "./toolchain.ts";

const LOCKS: Record<string, string[]> = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
const DENO_MANIFESTS = ["deno.json", "deno.jsonc"];
const TEST_FILE = /[._](test|spec)\.[cm]?[jt]sx?$|(^|\/)test\.[jt]s$/;

/** For each purpose, the first of these scripts that a project has. */
const USUAL_SCRIPTS = [
  ["typecheck", "type-check", "check-types", "check:types"],
  ["lint"],
  ["test", "test:ci", "test:run", "test:unit", "tests"],
];
const IN_EVERY_PACKAGE: Record<string, (script: string) => string> = {
  npm: (script) => `npm run ${script} --workspaces --if-present`,
  pnpm: (script) => `pnpm --recursive run ${script}`,
  yarn: (script) => `yarn workspaces run ${script}`,
  berry: (script) => `yarn workspaces foreach --all run ${script}`,
  bun: (script) => `bun run --filter * ${script}`,
};
const PICKS_PACKAGES = /^(--filter|-F|--workspace|-w|workspace)$/;
const LINTER = /^(tsc|vue-tsc|svelte-check|eslint|oxlint|biome|xo|standard|stylelint|knip)$/;

/** Deno, a package manager, or both: whichever the scripts and the lock files show to be in use. */
export function javascript(folder: ProjectFolder): Toolchain[] {
  const lock = Object.keys(LOCKS).find((name) => folder.has(...LOCKS[name] ?? []));
  const manifest = DENO_MANIFESTS.find((name) => folder.has(name));
  const hasTests = (file: string): boolean => isReal(scriptsIn(folder, file).get("test"));
  const usesNode = folder.has("package.json") &&
    (!manifest || lock !== undefined || (hasTests("package.json") && !folder.has("deno.lock")));
  // Beside a package, a deno.json may be there only to publish it to JSR.
  const usesDeno = manifest &&
    (!usesNode || hasTests(manifest) || (folder.has("deno.lock") && !hasTests("package.json")));
  return [...usesNode ? [node(folder, lock)] : [], ...usesDeno ? [deno(folder, manifest)] : []];
}

function deno(folder: ProjectFolder, manifest: string): Toolchain {
  const tasks = scriptsIn(folder, "package.json", manifest);
  const checks = usualScripts(tasks).flatMap((name) => recipeCall(folder, name, ["deno", "task", name]) ?? []);
  return {
    name: "Deno",
    manifest,
    checks: checks.some(({ role }) => role === "test") ? checks : [...checks, known("test", "deno", "deno test -A")],
    setup: () => ["deno install"],
    testedBy: /\bdeno +test\b/,
    isWorkspace: "workspace" in folder.data(manifest),
    recognise(words) {
      const [program, action = "", name = ""] = words.filter((word) => !word.startsWith("-"));
      if (program !== "deno") return undefined;
      if (action === "task") return tasks.has(name) ? recipeCall(folder, name, words) : undefined;
      if (action === "test") return { role: "test", tool: "deno", words };
      return /^(lint|fmt|check)$/.test(action) ? { role: "lint", tool: action, words } : undefined;
    },
  };
}

function node(folder: ProjectFolder, lock: string | undefined): Toolchain {
  const data = folder.data("package.json");
  const [pinned = ""] = textsOf(data.packageManager);
  const manager = /^(npm|pnpm|yarn|bun)@/.exec(pinned)?.[1] ?? lock ??
    (folder.has("pnpm-workspace.yaml") ? "pnpm" : folder.has("bunfig.toml") ? "bun" : "npm");
  const isBerry = manager === "yarn" && (folder.has(".yarnrc.yml") || /^yarn@[2-9]/.test(pinned));
  const isWorkspace = "workspaces" in data || /^packages:/m.test(folder.read("pnpm-workspace.yaml"));
  const scripts = scriptsIn(folder, "package.json");
  const members: Recipes = new Map(
    (isWorkspace ? packagesUnder(folder) : []).flatMap((member) => [...scriptsIn(member, "package.json")])
      .filter(([, text]) => isReal(text)),
  );
  const dependencies = Object.keys({ ...mappingOf(data.dependencies), ...mappingOf(data.devDependencies) });
  // `bun test` is Bun's own runner, not the script.
  const run = (name: string): string[] =>
    name === "test" && manager !== "bun" ? [manager, name] : [manager, "run", name];

  function script(name: string, words: string[]): KnownCommand | undefined {
    const call = recipeCall(folder, name, words);
    const lines = reachedBy(words.join(" "), folder);
    // These wait for changes unless they are told not to.
    if (call && /\b(react-scripts|craco|react-app-rewired) test\b/.test(lines)) {
      return { ...call, variables: { CI: "true" } };
    }
    if (!call || !/\bng test\b/.test(lines) || /-watch/.test(lines)) return call;
    return { ...call, words: [...words, ...manager === "npm" && !words.includes("--") ? ["--"] : [], "--watch=false"] };
  }

  function usualChecks(): KnownCommand[] {
    const everywhere = IN_EVERY_PACKAGE[isBerry ? "berry" : manager];
    const checks = USUAL_SCRIPTS.flatMap((names) => {
      const [own, theirs] = [scripts, members].map((recipes) => names.find((name) => isReal(recipes.get(name))));
      return (own ? script(own, run(own)) : theirs && everywhere && script(theirs, everywhere(theirs).split(" "))) ||
        [];
    });
    if (checks.some(({ role }) => role === "test")) return checks;
    if (manager === "bun" && folder.matching(TEST_FILE).length > 0) {
      return [...checks, known("test", "bun", "bun test")];
    }
    const build = scripts.has("build") && script("build", run("build"));
    return build ? [...checks, build] : checks;
  }

  function binary(words: string[], [tool = "", ...args]: string[]): KnownCommand | undefined {
    const family = tool === "tsc" ? "typescript" : tool;
    if (!dependencies.some((name) => posix.basename(name) === family)) return undefined;
    if (/^(turbo|nx|lerna)$/.test(tool)) {
      const name = args.findLast((arg) => arg === "test") ?? args.find((arg) => members.has(arg));
      return name && !/affected|since/.test(args.join()) ? script(name, words) : undefined;
    }
    const isLinter = LINTER.test(tool) || (tool === "prettier" && args.some((arg) => /^(--check|-c|-l)$/.test(arg)));
    const role: CommandRole | undefined = isLinter
      ? "lint"
      : tool === "prisma" && args[0] === "generate"
      ? "prepare"
      : TEST_RUNNER.test(/^(c8|nyc)$/.test(tool) ? args.join(" ") : tool)
      ? "test"
      : undefined;
    return role && { role, tool, words, isPartial: args.some((arg) => /^--(project|shard)/.test(arg)) };
  }

  function recognise(words: string[]): KnownCommand | undefined {
    const [program = "", ...rest] = words;
    if (program === "node" && rest.includes("--test")) return { role: "test", tool: "node", words };
    const isShorthand = program === "nr" || (program === "node" && rest[0] === "--run");
    if (isShorthand) return recognise([manager, "run", ...rest.filter((word) => word !== "--run")]);
    const operands = rest.filter((word, index) => !word.startsWith("-") && !PICKS_PACKAGES.test(rest[index - 1] ?? ""));
    const from = (word: string | undefined): string[] => rest.slice(rest.indexOf(word ?? ""));
    if (program === "npx" || (program === "bunx" && manager === "bun")) return binary(words, from(operands[0]));
    if (program !== manager && program !== "npm") return undefined;
    const [action = "install", ...others] = operands.filter((word) => !/^(workspaces?|foreach)$/.test(word));
    if (/^(ci|install|i)$/.test(action)) return { role: "install", tool: program, words };
    if (/^(exec|x)$/.test(action)) return binary(words, from(others[0]));
    if (program === "bun" && action === "test") {
      return { role: "test", tool: "bun", words, isPartial: others.length > 0 };
    }
    const name = /^run(-script)?$/.test(action) ? others[0] ?? "" : action === "t" ? "test" : action;
    const picksPackages = rest.some((word) => PICKS_PACKAGES.test(word.split("=")[0] ?? ""));
    const isAcross = picksPackages || rest.some((word) => /^(-r|--recursive|-ws|(--)?workspaces)$/.test(word));
    const text = (isAcross ? members : scripts).get(name);
    if (text === undefined) return program === "npm" ? undefined : binary(words, from(name));
    const call = isReal(text) ? script(name, words) : undefined;
    return call && picksPackages ? { ...call, tool: words.join(" "), isPartial: true } : call;
  }

  const install = !folder.has(...LOCKS[manager] ?? [])
    ? `${manager} install`
    : manager === "npm"
    ? "npm ci"
    : `${manager} install ${isBerry ? "--immutable" : "--frozen-lockfile"}`;
  return {
    name: manager === "bun" ? "Bun" : manager,
    manifest: "package.json",
    checks: usualChecks(),
    recognise,
    setup({ installs }) {
      const needed = installs.flat().filter((word) => /^--(legacy-peer-deps|force|ignore-engines)$/.test(word));
      return [[install, ...new Set(needed)].join(" ")];
    },
    testedBy: /\b(vitest|jest|mocha|ava|(npm|pnpm|yarn|bun)( +run)? +test)\b/,
    isWorkspace,
  };
}

function usualScripts(scripts: Recipes): string[] {
  return USUAL_SCRIPTS.flatMap((names) => names.find((name) => isReal(scripts.get(name))) ?? []);
}

/** Whether a script can both pass and fail, and ends by itself. */
function isReal(script: string | undefined): boolean {
  const rest = script?.replace(/\becho\b("[^"]*"|'[^']*'|[^;&|])*|\bexit \d+|\btrue\b|[\s;&:]/g, "");
  return Boolean(rest) && !/(\|\||;)\s*(true|:|exit 0|echo\b[^;&|]*)\s*$|\s--watch(All)?(?![\w=-])/.test(script ?? "");
}
