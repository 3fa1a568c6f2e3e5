import { posix } from "node:path";
import { mappingOf, type ProjectFolder } from "../read/project_folder.ts";
import { isUvWorkspace, LINTERS, pythonSetup, REQUIREMENTS } from "./python_setup.ts";
import type { KnownCommand, Toolchain } from "./toolchain.ts";

const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|tests?|conftest)\.py$|^tests?\/.*\.py$/;
/** Flags of `uv run` and `uv sync` that are followed by a value. */
const TAKES_VALUE = /^(--(extra|group|with|python|package|only-group|resolution)|-p)$/;

export function python(folder: ProjectFolder): Toolchain[] {
  const requirements = folder.matching(REQUIREMENTS);
  const manifest = ["pyproject.toml", "setup.py", "Pipfile", ...requirements, "manage.py"].find((name) =>
    folder.has(name)
  );
  if (!manifest) return [];
  const project = folder.data("pyproject.toml");
  const declared = ["pyproject.toml", "setup.py", "setup.cfg", "Pipfile", ...requirements].map(folder.read).join("\n");
  const uses = (tool: string): boolean => folder.has(`${tool}.lock`) || tool in mappingOf(project.tool);
  const isMember = folder.path !== "." && ["..", "../.."].some((up) => isUvWorkspace(folder.at(up)));
  const manager = ["uv", "poetry"].find((tool) => folder.has(`${tool}.lock`)) ?? (isMember ? "uv" : undefined) ??
    ["uv", "poetry"].find(uses) ??
    (folder.has("pdm.lock") ? "pdm" : folder.has("Pipfile") ? "pipenv" : "pip");
  const hasTox = manager === "pip" && /^\[testenv\]/m.test(folder.read("tox.ini"));
  const inEnvironment = ([tool = "", ...args]: string[]): string[] =>
    manager !== "pip"
      ? [manager, "run", tool, ...args]
      : [".venv/bin/python", ...tool === "python" ? [] : ["-m", tool], ...args];

  function recognise(words: string[]): KnownCommand | undefined {
    if (/^((python3? -m |uv )?pip3? install|uv sync|(poetry|pdm) (install|sync))\b/.test(words.join(" "))) {
      return { role: "install", tool: manager, words };
    }
    const [tool = "", ...args] = withoutLaunchers(words);
    // What `uv run --group x` would install is `setup`'s to install.
    const call = (role: "test" | "lint", inner: string[]): KnownCommand => ({
      role,
      tool,
      words: inEnvironment(inner),
    });
    if (/(^|\/)manage\.py$/.test(tool) && folder.has(tool)) {
      const isCheck = args[0] === "check" || (args[0] === "makemigrations" && args.includes("--check"));
      const role = args[0] === "test" ? "test" : isCheck && "lint";
      return role ? { ...call(role, ["python", tool, ...args]), tool: `django ${args[0]}` } : undefined;
    }
    if (/(^|\/)runtests\.py$/.test(tool) && folder.has(tool)) return call("test", ["python", tool, ...args]);
    // One environment, on the Python that is here, where CI may try many.
    const runsToxTests = tool === "tox" && hasTox && !/(^| )(-e|--env)(?!=? ?py)/.test(args.join(" "));
    if (runsToxTests) return call("test", [tool, "-e", "py"]);
    if (tool === "unittest") return call("test", ["python", "-m", tool, ...args]);
    if (tool === "pytest") return call("test", [tool, ...args]);
    const isAvailable = manager === "pip" || declared.includes(`"${tool}`) || declared.includes(`\n${tool} `);
    return LINTERS.includes(tool) && isAvailable && !args.includes("--exit-zero")
      ? { ...call("lint", [tool, ...args]), tool: `${tool} ${args[0] === "format"}` }
      : undefined;
  }

  function usualTest(): KnownCommand | undefined {
    const namesPytest = /pytest/.test(declared) || folder.has("pytest.ini", "conftest.py");
    if (
      folder.has("manage.py") && !/pytest[-_]django|DJANGO_SETTINGS_MODULE/.test(declared + folder.read("pytest.ini"))
    ) {
      return recognise(["manage.py", "test"]);
    }
    // Only tox knows what such a project's tests need.
    if (hasTox && !/["'\s]pytest\b(?![.\]:])/.test(`\n${declared}`)) return recognise(["tox"]);
    return recognise([!namesPytest && folder.has("test/__init__.py", "tests/__init__.py") ? "unittest" : "pytest"]);
  }

  const test = usualTest();
  // Each member has pytest's settings of its own.
  const inMembers =
    (isUvWorkspace(folder) && folder.matching(/^tests?\//).length === 0
      ? folder.matching(/^([^/]+\/){1,2}pyproject\.toml$/)
      : [])
      .map(posix.dirname).filter((path) => folder.at(path).matching(TEST_FILE).length > 0)
      .map((path): KnownCommand => ({ role: "test", tool: path, words: ["uv", "run", "--directory", path, "pytest"] }));
  return [{
    name: { poetry: "Poetry", pdm: "PDM", pipenv: "Pipenv" }[manager] ?? manager,
    manifest: test?.tool === "django test" ? "manage.py" : manifest,
    checks: inMembers.length > 0 ? inMembers : test ? [test] : [],
    setup: (needs) => pythonSetup(folder, manager, needs),
    recognise,
    testedBy: /\b(pytest|unittest|tox|nox|manage(\.py)? +test)\b/,
    activation: manager === "pip" ? ". .venv/bin/activate &&" : `${manager} run`,
    isIncidental: folder.matching(TEST_FILE).length === 0 && !/pytest/.test(declared) && !folder.has("manage.py"),
    isWorkspace: isUvWorkspace(folder),
  }];
}

/** The tool and its arguments, less `uv run`, `python -m`, `coverage run` and their flags. */
function withoutLaunchers(words: readonly string[]): string[] {
  const [first = "", second] = words;
  const launcher = /^(uv|poetry|pdm|pipenv|coverage)$/.test(first) && second === "run"
    ? 2
    : /^python[\d.]*$/.test(first)
    ? 1
    : 0;
  if (launcher === 0) return [first.replace(/^\.?venv\/bin\/|^\.\//, ""), ...words.slice(1)];
  const start = words.findIndex((word, index) =>
    index >= launcher && !word.startsWith("-") &&
    !(TAKES_VALUE.test(words[index - 1] ?? "") || /^(-W|-X|--source|--omit)$/.test(words[index - 1] ?? ""))
  );
  return start < 0 ? [] : withoutLaunchers(words.slice(start));
}
