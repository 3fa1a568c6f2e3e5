import { existsSync } from "node:fs";
import { join } from "node:path";
import { ifPossible, isWithin, readIfExists } from "../../system/files.ts";

const MANIFESTS = [
  "package.json",
  "Cargo.toml",
  "go.mod",
  "pyproject.toml",
  "requirements.txt",
  "Gemfile",
  "composer.json",
];
const PATH_DEPENDENCY = /(?<=(?:file|link|portal):|(?:path|"url")\s*[=:]\s*["']|=> |-e )\.\.\/[^\s"',]+/g;

/** The folders outside a repository that its project's manifests depend on by path, as they are written there. */
export function siblingsOf({ root, repository }: { root: string; repository?: { top: string } }): string[] {
  const named = MANIFESTS.flatMap((name) =>
    ifPossible(() => readIfExists(join(root, name)))?.match(PATH_DEPENDENCY) ?? []
  );
  return [...new Set(named)].filter((path) =>
    existsSync(join(root, path)) && !isWithin(join(root, path), repository?.top ?? root)
  );
}
