import { isWithin } from "../../system/files.ts";
import { type Access, outermostFirst } from "./access.ts";

// With a pid namespace of its own, no descendant survives the command, or the runner's death.
const ISOLATION = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent"];

/** The arguments of `bwrap`, up to the command. */
export function bubblewrapArguments(rules: readonly Access[], cwd: string): string[] {
  const ordered = outermostFirst(rules);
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
    case "scratch":
      return ["--tmpfs", path];
    case "stand-in":
      return ["--bind", rule.source, path];
    case "show":
      return ["--ro-bind-try", rule.source, path];
    case "write-names":
    case "read-names":
      return [];
  }
}
