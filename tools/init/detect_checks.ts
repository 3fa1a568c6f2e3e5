import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { scriptsOf } from "../../runner/job/check_scripts.ts";
import { readIfExists } from "../../src/system/files.ts";

export interface Toolchain {
  name: string;
  setup: string[];
  verify: string[];
  /** Only folders whose tool tracks its own inputs, so that a stale one changes no result. */
  cache?: string[];
}

interface Folder {
  has(...names: string[]): boolean;
  read(name: string): string;
  names: string[];
}

const SCRIPTS = ["typecheck", "lint", "test"];

/** The toolchains that a project's manifests show, each with the commands that install and check it. */
export function detectToolchains(root: string): Toolchain[] {
  const folder: Folder = {
    has: (...names) => names.some((name) => existsSync(join(root, name))),
    read: (name) => readIfExists(join(root, name)) ?? "",
    names: readdirSync(root),
  };
  const found = [deno(folder) ?? node(folder), python(folder), cargo(folder), go(folder)].filter((one) =>
    one !== undefined
  );
  // A Makefile usually wraps the others' commands, so it is used only when they give no check.
  const fallback = found.some(({ verify }) => verify.length > 0) ? undefined : make(folder);
  return fallback ? [...found, fallback] : found;
}

function deno({ has, read }: Folder): Toolchain | undefined {
  if (!has("deno.json", "deno.jsonc")) return undefined;
  const tasks = scriptsOf(read("deno.json") || read("deno.jsonc"));
  const verify = SCRIPTS.filter((name) => tasks[name]).map((name) => `deno task ${name}`);
  return { name: "Deno", setup: ["deno install"], verify: tasks.test ? verify : [...verify, "deno test -A"] };
}

function node({ has, read }: Folder): Toolchain | undefined {
  if (!has("package.json")) return undefined;
  const manifest = read("package.json");
  const name = has("pnpm-lock.yaml") || manifest.includes('"pnpm@') ? "pnpm" : has("yarn.lock") ? "yarn" : "npm";
  const scripts = scriptsOf(manifest);
  const verify = SCRIPTS.filter((script) => scripts[script] && !String(scripts[script]).includes("no test specified"))
    .map((script) => script === "test" ? `${name} test` : `${name} run ${script}`);
  if (has("pnpm-lock.yaml", "yarn.lock")) return { name, setup: [`${name} install --frozen-lockfile`], verify };
  return { name, setup: [has("package-lock.json", "npm-shrinkwrap.json") ? "npm ci" : `${name} install`], verify };
}

function python({ has, read, names }: Folder): Toolchain | undefined {
  const requirements = names.filter((name) => /^requirements([-_](dev|test)s?)?\.txt$/.test(name)).sort().reverse();
  if (!has("pyproject.toml", "setup.py") && requirements.length === 0) return undefined;
  const pyproject = read("pyproject.toml");
  const namesPytest = [pyproject, read("setup.py"), ...requirements.map(read)].some((text) => text.includes("pytest"));
  const tests = names.filter((name) => /^tests?$/.test(name));
  const usesUnittest = !namesPytest && !has("pytest.ini", "conftest.py") &&
    tests.some((name) => has(`${name}/__init__.py`));
  const runner = usesUnittest ? "python -m unittest" : "pytest";
  if (has("uv.lock") || pyproject.includes("[tool.uv")) {
    return { name: "uv", setup: ["uv sync"], verify: [`uv run ${runner}`] };
  }
  if (has("poetry.lock") || pyproject.includes("[tool.poetry")) {
    return { name: "Poetry", setup: ["poetry install"], verify: [`poetry run ${runner}`] };
  }
  const isPackage = has("setup.py") || /^\[(project|build-system)\]/m.test(pyproject);
  const packages = [
    ...requirements.map((name) => `-r ${name}`),
    ...isPackage ? ["-e ."] : [],
    ...usesUnittest ? [] : ["pytest"],
  ];
  const setup = [
    "python3 -m venv .venv",
    ...packages.length > 0 ? [`.venv/bin/pip install ${packages.join(" ")}`] : [],
  ];
  return { name: "pip", setup, verify: [`.venv/bin/python -m ${usesUnittest ? "unittest" : "pytest"}`] };
}

function cargo({ has }: Folder): Toolchain | undefined {
  return has("Cargo.toml")
    ? { name: "Cargo", setup: ["cargo fetch"], verify: ["cargo test"], cache: ["target"] }
    : undefined;
}

function go({ has }: Folder): Toolchain | undefined {
  return has("go.mod")
    ? { name: "Go", setup: ["go mod download"], verify: ["go vet ./...", "go test ./..."] }
    : undefined;
}

function make({ read }: Folder): Toolchain | undefined {
  const rules = read("Makefile") || read("makefile") || read("GNUmakefile");
  const target = ["test", "check"].find((name) => new RegExp(`^${name}\\s*:(?!=)`, "m").test(rules));
  return target ? { name: "Make", setup: [], verify: [`make ${target}`] } : undefined;
}
