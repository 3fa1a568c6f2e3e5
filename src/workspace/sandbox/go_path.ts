import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import type { Environment } from "../../system/child.ts";
import { homeFolder } from "../../system/environment.ts";
import { ifPossible, isWithin, listIfExists, resolvedPath } from "../../system/files.ts";
import { type Access, grant, type WorktreeLayout } from "./access.ts";
import { isMac } from "./programs.ts";
import type { ToolSettings } from "./tool_settings.ts";

/**
 * Gives each worktree a `GOPATH`, so that what `go install` writes is what its next command runs, whatever other builds
 * do. The person's programs are linked there. It is in /tmp, since Go replaces a link only within the mount it builds in.
 */
export function ownGoPath(
  { scratch }: WorktreeLayout,
  { env, tools, writable }: { env: Environment; tools: ToolSettings; writable: readonly string[] },
): { rules: Access[]; env: Environment } {
  const written = tools.files.find(({ variable }) => variable === "GOENV")?.text;
  const setting = (name: string): string | undefined =>
    env[name] || written?.match(new RegExp(`^${name}=(.+)`, "m"))?.[1];
  const own = resolve(
    setting("GOBIN") ?? join(setting("GOPATH")?.split(delimiter)[0] ?? join(homeFolder(), "go"), "bin"),
  );
  if (writable.some((path) => isWithin(own, path))) return { rules: [], env: {} };
  const programs = isWithin(resolvedPath(homeFolder()), resolvedPath(own))
    ? []
    : ifPossible(() => listIfExists(own)) ?? [];
  const source = join(scratch, "tmp", ".go");
  // Only before the first command, which could leave a link here to have ops write elsewhere.
  if (mkdirSync(join(scratch, "tmp"), { recursive: true })) {
    mkdirSync(join(source, "bin"), { recursive: true });
    for (const name of programs) symlinkSync(join(own, name), join(source, "bin", name));
  }
  const GOPATH = isMac ? source : "/tmp/.go";
  const bin = join(GOPATH, "bin");
  const searched = env.PATH?.split(delimiter).flatMap((entry) => resolve(entry) === own ? [bin, entry] : [entry]);
  return {
    rules: [...grant("read", programs.length > 0 ? [own] : []), ...grant("write", isMac ? [join(scratch, "tmp")] : [])],
    env: { GOPATH, ...setting("GOBIN") && { GOBIN: bin }, PATH: searched?.join(delimiter) },
  };
}
