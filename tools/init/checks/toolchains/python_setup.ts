import { mappingOf, type ProjectFolder, textsOf } from "../read/project_folder.ts";
import { commandText } from "../read/shell_script.ts";
import type { SetupNeeds } from "./toolchain.ts";

export const REQUIREMENTS = /^(?:requirements(?:[-_./](\w+))?|(\w+)[-_]requirements|(tests?)\/requirements)\.txt$/;
export const LINTERS = ["ruff", "mypy", "flake8", "pylint", "pyright", "black", "isort"];
const FOR_TESTS = /^(dev|develop|development|tests?|testing)$/;

/** Installs a Python project with the extras, groups and requirements that its checks need, and those that CI names. */
export function pythonSetup(folder: ProjectFolder, manager: string, needs: SetupNeeds): string[] {
  const project = folder.data("pyproject.toml");
  const tools = ["pytest", "tox", ...LINTERS].filter((tool) => new RegExp(`\\b${tool}\\b`).test(needs.lines));
  const given = needs.installs.flat().flatMap((word) => word.split(/(?<=^--[\w-]+)=/));
  const after = (flag: RegExp): string[] => given.filter((_, index) => flag.test(given[index - 1] ?? ""));

  const missing = new Set(tools);
  /** The sets that are named for tests or by CI, and then the first that holds each tool that is still missing. */
  function wanted(table: unknown, named: readonly string[]): string[] {
    const sets = Object.entries(mappingOf(table));
    const isNamed = ([name]: [string, unknown]): boolean => named.includes(name) || FOR_TESTS.test(name);
    return [...sets.filter(isNamed), ...sets.filter((set) => !isNamed(set))].filter((set) => {
      const held = [...missing].filter((tool) => new RegExp(`"${tool}(?![\\w.-])`).test(JSON.stringify(set[1])));
      for (const tool of held) missing.delete(tool);
      return isNamed(set) || held.length > 0;
    }).map(([name]) => name);
  }
  const groups = wanted(project["dependency-groups"], after(/^--group$/));
  const poetry = mappingOf(project, "tool", "poetry");
  const allExtras = { ...mappingOf(project, "project", "optional-dependencies"), ...mappingOf(poetry.extras) };
  const inBrackets = given.flatMap((word) => /^\.\/?\[(.*)\]$/.exec(word)?.[1]?.split(/, */) ?? []);
  const extras = wanted(
    allExtras,
    given.includes("--all-extras") ? Object.keys(allExtras) : [...inBrackets, ...after(/^(--extras?|-E)$/)],
  );

  if (manager === "uv") {
    const members = isUvWorkspace(folder) ? ["--all-packages"] : [];
    return [
      line(
        "uv",
        "sync",
        ...members,
        ...each("--extra", extras),
        ...each("--group", groups.filter((name) => name !== "dev")),
      ),
    ];
  }
  if (manager === "poetry") {
    const optional = Object.entries(mappingOf(poetry.group)).filter(([, group]) => mappingOf(group).optional);
    const further = wanted(Object.fromEntries(optional), after(/^--with$/).flatMap((names) => names.split(",")));
    return [line("poetry", "install", ...each("--extras", extras), ...each("--with", further))];
  }
  if (manager === "pdm") return [line("pdm", "install", ...each("--group", extras))];
  if (manager === "pipenv") return ["pipenv install --dev"];

  const files = requirementFiles(folder, after(/^(-r|--requirement)$/));
  const named = [...new Set([...extras, ...inBrackets, ...extrasInSetupFile(folder)])];
  // An application's pyproject.toml may describe nothing that pip could build.
  const isPackage = (folder.has("setup.py") || "project" in project || "build-system" in project) &&
    !folder.has("manage.py");
  const words = [
    ...each("-r", files),
    ...isPackage ? ["-e", named.length > 0 ? `.[${named.join(",")}]` : "."] : [],
    ...new Set([
      ...isPackage ? [] : textsOf([mappingOf(project.project).dependencies, extras.map((name) => allExtras[name])]),
      ...groups.flatMap((name) => textsOf(mappingOf(project["dependency-groups"])[name])),
      ...needs.installs.flatMap(packagesNamed),
      ...tools.includes("tox") ? [] : packagesOfTox(folder),
      ...missing,
    ]),
  ];
  return ["python3 -m venv .venv", ...words.length > 0 ? [line(".venv/bin/pip", "install", ...words)] : []];
}

export function isUvWorkspace(folder: ProjectFolder): boolean {
  return "workspace" in mappingOf(folder.data("pyproject.toml"), "tool", "uv");
}

function requirementFiles(folder: ProjectFolder, namedByCi: readonly string[]): string[] {
  const present = [...new Set(namedByCi)].filter((name) => folder.has(name));
  if (present.length > 0) return present;
  return folder.matching(REQUIREMENTS).filter((name) => {
    const purpose = REQUIREMENTS.exec(name)?.slice(1).find(Boolean);
    return !purpose || /^(base|local)$/.test(purpose) || FOR_TESTS.test(purpose);
  }).sort((a, b) => a.length - b.length);
}

function extrasInSetupFile(folder: ProjectFolder): string[] {
  const [, ...rest] = (folder.read("setup.py") + folder.read("setup.cfg")).split("extras_require");
  return /(?:["']|^)(tests?|testing)["']? *[:=]/m.exec(rest.join(""))?.slice(1) ?? [];
}

/** The packages that a `pip install` names, but for installers and uploaders. */
function packagesNamed(words: readonly string[]): string[] {
  if (!words.some((word) => /^pip3?$/.test(word))) return [];
  return words.slice(words.indexOf("install") + 1).filter((word, index, args) =>
    /^[A-Za-z][\w-]*(\[[\w,-]+\])?([<>=~!][\w<>=~!.,*]+)?$/.test(word) &&
    !/^(-[rcefi]|--(group|no-binary|only-binary|upgrade-strategy))$/.test(args[index - 1] ?? "") &&
    !/^(pip|setuptools|wheel|uv|poetry|twine|codecov|coveralls|tox-gh.*)$/.test(word)
  );
}

/** Those that tox gives the tests in every environment. */
function packagesOfTox(folder: ProjectFolder): string[] {
  const [, listed = ""] = /^\[testenv\]\n(?:(?!\[).*\n)*?deps *=(.*(?:\n[ \t].*)*)/m.exec(folder.read("tox.ini")) ?? [];
  return packagesNamed(["pip", "install", ...listed.split("\n").map((line) => line.replace(/#.*|\s/g, ""))]);
}

function each(flag: string, names: readonly string[]): string[] {
  return names.flatMap((name) => [flag, name]);
}

function line(...words: string[]): string {
  return commandText({ words });
}
