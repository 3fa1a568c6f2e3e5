import { posix } from "node:path";
import { isWithin } from "../../../../src/system/files.ts";
import type { ProjectFolder } from "../read/project_folder.ts";
import { cargo } from "./cargo.ts";
import { cmake } from "./cmake.ts";
import { composer } from "./composer.ts";
import { dotnet } from "./dotnet.ts";
import { go } from "./go.ts";
import { javascript } from "./javascript.ts";
import { jvm } from "./jvm.ts";
import { oneCommand } from "./one_command.ts";
import { python } from "./python.ts";
import { ruby } from "./ruby.ts";
import { taskRunners } from "./task_runners.ts";
import type { Toolchain } from "./toolchain.ts";

/** A toolchain in its place. */
export interface ProjectPart extends Toolchain {
  folder: ProjectFolder;
  /** The workspace above it that installs it, and checks it unless CI does. */
  workspace?: ProjectPart;
  isTaskRunner: boolean;
  /** Nothing shows that it belongs to the product, so its tests are named and not taken. */
  isAside: boolean;
}

const ECOSYSTEMS = [javascript, python, ruby, composer, cargo, go, jvm, dotnet, cmake, oneCommand, taskRunners];

const NOT_THE_PRODUCT =
  /(^|\/)(\.[^/]+|_*(docs?|documentation|website|examples?|samples?|demos?|playgrounds?|templates?|fixtures?|testdata|tests?|e2e|bench\w*|fuzz\w*|vendor|third[-_]?party|external|deps|node_modules|tools|scripts)_*)(\/|$)/i;
const NAMED_AS_A_PART =
  /^([^/]+[._-])?((front|back)-?end|web|webapp|ui|client|server|api|app)$|^(apps|services)\/[^/]+$/i;

/**
 * The toolchains of the root, of the folders that CI works in, and of those that are named like a part of the product.
 * Any other folder up to two deep is one where the root has no tests, and is otherwise set aside.
 */
export function findParts(root: ProjectFolder, visitedByCi: readonly string[]): ProjectPart[] {
  const found: { part: ProjectPart; ecosystem: unknown }[] = [];
  function look(folder: ProjectFolder, isAside = false): void {
    for (const ecosystem of ECOSYSTEMS) {
      const isTaskRunner = ecosystem === taskRunners;
      const workspace = found.find(({ part, ecosystem: other }) =>
        other === ecosystem && part.isWorkspace && (part.folder === root || isWithin(folder.path, part.folder.path))
      )?.part;
      for (const toolchain of ecosystem(folder)) {
        found.push({ ecosystem, part: { ...toolchain, folder, workspace, isTaskRunner, isAside } });
      }
    }
  }
  look(root);
  const hasTests = found.some(({ part }) => !part.isIncidental && part.checks.some(({ role }) => role === "test"));
  const near = root.matching(/^([^/]+\/){1,2}[^/]+\.(json|toml|yaml|txt|mod|xml|gradle|kts|slnx?|exs|py|lock)$/)
    .map(posix.dirname);
  for (const path of [...new Set([...near, ...visitedByCi])].sort()) {
    const isAside = hasTests && !NAMED_AS_A_PART.test(path) && !visitedByCi.includes(path);
    if (path !== "." && !NOT_THE_PRODUCT.test(path)) look(root.at(path), isAside);
  }
  return found.map(({ part }) => part);
}
