import { type Access, outermostFirst } from "./access.ts";

/** The profile for macOS's `sandbox-exec`. In it, the last rule that matches decides. */
export function seatbeltProfile(rules: readonly Access[]): string {
  return [
    "(version 1)",
    "(allow default)",
    "(deny file-write*)",
    '(allow file-write* (subpath "/dev"))',
    // `mktemp` uses the account's own folder, whatever TMPDIR says.
    '(allow file-write* (regex "^/private/var/folders/[^/]+/[^/]+/T/tmp[.]"))',
    // Each of these would have another process run a command outside the sandbox.
    "(deny appleevent-send lsopen job-creation)",
    ...outermostFirst(rules).flatMap(clauses),
  ].join("\n");
}

function clauses(rule: Access): string[] {
  const below = `(subpath ${quoted(rule.path)})`;
  switch (rule.kind) {
    case "write":
      return [`(allow file-read-data file-write* ${below})`];
    case "read":
      return [`(allow file-read-data ${below})`, `(deny file-write* ${below})`];
    case "scratch":
    case "hide":
      // Metadata stays readable, or no path through it to git's objects would resolve.
      return [`(deny file-read-data file-write* ${below})`];
    case "write-names":
    case "read-names": {
      const names = rule.names.source.replace(/^\^|\$$/g, "").replaceAll(".*", "[^/]*");
      const folder = rule.path.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
      return [
        `(${rule.kind === "write-names" ? "allow file-read-data" : "deny"} file-write* (regex ${
          quoted(`^${folder}/${names}(/|$)`)
        }))`,
      ];
    }
    case "link":
    case "stand-in":
    case "show":
      return [];
  }
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}
