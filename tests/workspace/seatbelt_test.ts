import assert from "node:assert/strict";
import { opencode } from "../../src/agents/opencode.ts";
import { seatbeltProfile } from "../../src/workspace/sandbox/seatbelt.ts";

const rulesOf = (access) => seatbeltProfile(access).split("\n").slice(seatbeltProfile([]).split("\n").length);

Deno.test("the macOS profile denies writing, then goes from outer paths to inner ones", () => {
  assert.match(seatbeltProfile([]), /^\(version 1\)\n\(allow default\)\n\(deny file-write\*\)\n/);
  assert.deepEqual(
    rulesOf([
      { kind: "read", path: "/state/tree/.git" },
      { kind: "write", path: "/state/tree" },
      { kind: "hide", path: "/shop" },
    ]),
    [
      '(deny file-read-data file-write* (subpath "/shop"))',
      '(allow file-read-data file-write* (subpath "/state/tree"))',
      '(allow file-read-data (subpath "/state/tree/.git"))',
      '(deny file-write* (subpath "/state/tree/.git"))',
    ],
  );
});

Deno.test("a path stays text in the macOS profile", () => {
  assert.deepEqual(rulesOf([{ kind: "hide", path: '/a") (allow\\' }]), [
    String.raw`(deny file-read-data file-write* (subpath "/a\") (allow\\"))`,
  ]);
});

Deno.test("on macOS only a CLI's state is writable in its folder", () => {
  const [rule] = rulesOf([{ kind: "write-names", path: "/me (1)/.cli", names: /^(log|.*\.jsonl)$/ }]);
  const pattern = new RegExp(JSON.parse(/regex (".*")/.exec(rule)[1]));
  const names = ["log/a", "a.jsonl", "login", "settings.json", "skills/a.jsonl"];
  assert.deepEqual(names.filter((name) => pattern.test(`/me (1)/.cli/${name}`)), ["log/a", "a.jsonl"]);
});

Deno.test("on macOS OpenCode may write its conversations, and not its programs", () => {
  const [{ path, state }] = opencode.folders({ XDG_DATA_HOME: "/data" });
  const pattern = new RegExp(
    JSON.parse(/regex (".*")/.exec(rulesOf([{ kind: "write-names", path, names: state }])[0])[1]),
  );
  const names = ["opencode.db-wal", "log/a", "bin/rg"];
  assert.deepEqual(names.filter((name) => pattern.test(`${path}/${name}`)), ["opencode.db-wal", "log/a"]);
  assert.doesNotMatch(pattern.source, /\(\?/, "its regular expressions have no lookahead");
});
