import { lstatSync, readlinkSync, unlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { ifPossible, isWithin } from "../../system/files.ts";
import { type Access, isEmptied, outermostFirst, ruleFor } from "./access.ts";

// With a pid namespace of its own, no descendant survives the command, or the runner's death.
const ISOLATION = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent"];

/** The arguments of `bwrap`, up to the command. */
export function bubblewrapArguments(rules: readonly Access[], cwd: string): string[] {
  const ordered: Access[] = [];
  // Every mount costs time, and a link can be made only where nothing is.
  for (const rule of outermostFirst(rules)) {
    const outer = ruleFor(ordered, rule.path);
    const isNeeded = rule.kind === "link"
      ? isEmptied(outer) && !ordered.some(({ path }) => path === rule.path)
      : rule.kind !== "read" || (outer !== undefined && outer.kind !== "read");
    const isMade = isNeeded && outer?.kind === "scratch" && outer.source &&
      clearWay(outer.source, relative(outer.path, rule.path), rule);
    if (isNeeded && !isMade) ordered.push(rule);
  }
  // A hidden folder stays writable until the mount points inside it are made.
  const sealed = ordered.filter((rule) =>
    rule.kind === "hide" && ordered.findLast(({ path }) => path === rule.path) === rule
  );
  return [
    ...ISOLATION,
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    ...ordered.flatMap(mount),
    ...sealed.flatMap(({ path }) => ["--remount-ro", path]),
    ...["--chdir", cwd, "--"],
  ];
}

function mount(rule: Access): string[] {
  const { path } = rule;
  switch (rule.kind) {
    case "write":
      return [isWithin(path, "/dev") ? "--dev-bind-try" : "--bind-try", path, path];
    case "read":
      return ["--ro-bind-try", path, path];
    case "hide":
      return ["--tmpfs", path];
    case "scratch":
      return rule.source ? ["--bind", rule.source, path] : ["--tmpfs", path];
    case "stand-in":
      return ["--bind", rule.source, path];
    case "show":
      return ["--ro-bind-try", rule.source, path];
    case "link":
      return ["--symlink", rule.target, path];
    case "write-names":
    case "read-names":
      return [];
  }
}

/**
 * Bubblewrap makes its mount points through any link that an earlier command left, even out of the sandbox, so such a
 * link is removed. Says whether the rule is for a link whose place is taken already.
 */
function clearWay(folder: string, inside: string, rule: Access): boolean {
  let path = folder;
  for (const name of inside.split("/")) {
    path = join(path, name);
    const stats = ifPossible(() => lstatSync(path, { throwIfNoEntry: false }));
    if (!stats) return false;
    if (!stats.isSymbolicLink()) continue;
    if (rule.kind === "link" && path === join(folder, inside) && readlinkSync(path) === rule.target) return true;
    unlinkSync(path);
    return false;
  }
  return rule.kind === "link";
}
