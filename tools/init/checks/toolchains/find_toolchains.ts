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
}

const ECOSYSTEMS = [javascript, python, ruby, composer, cargo, go, jvm, dotnet, cmake, oneCommand, taskRunners];

const NOT_THE_PRODUCT =
  /(^|\/)(\.[^/]+|_*(docs?|documentation|website|examples?|samples?|demos?|playgrounds?|templates?|fixtures?|testdata|tests?|e2e|bench\w*|fuzz\w*|vendor|third[-_]?party|external|deps|node_modules|tools|scripts)_*)(\/|$)/i;
const NAMED_AS_A_PART = /^((front|back)-?end|web|webapp|ui|client|server|api|app)$|^(apps|services)\/[^/]+$/i;

/**
 * The toolchains of the root, of the folders that CI works in, and of those that are named like a part of the product.
 * Where the root has no tests, any folder up to two deep may be one.
 */
export function findParts(root: ProjectFolder, visitedByCi: readonly string[]): ProjectPart[] {
  const found: { part: ProjectPart; ecosystem: unknown }[] = [];
  function look(folder: ProjectFolder): void {
    for (const ecosystem of ECOSYSTEMS) {
      const isTaskRunner = ecosystem === taskRunners;
      const workspace = found.find(({ part, ecosystem: other }) =>
        other === ecosystem && part.isWorkspace && (part.folder === root || isWithin(folder.path, part.folder.path))
      )?.part;
      for (const toolchain of ecosystem(folder)) {
        found.push({ ecosystem, part: { ...toolchain, folder, workspace, isTaskRunner } });
      }
    }
  }
  look(root);
  const hasTests = found.some(({ part }) => !part.isIncidental && part.checks.some(({ role }) => role === "test"));
  const near = root.matching(/^([^/]+\/){1,2}[^/]+\.(json|toml|txt|mod|xml|gradle|kts|slnx?|exs|py|lock)$/)
    .map(posix.dirname).filter((path) => !hasTests || NAMED_AS_A_PART.test(path));
  for (const path of [...new Set([...near, ...visitedByCi])].sort()) {
    if (path !== "." && !NOT_THE_PRODUCT.test(path)) look(root.at(path));
  }
  return found.map(({ part }) => part);
}
