import assert from "node:assert/strict";
import { chmodSync, linkSync, lstatSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { mock } from "node:test";
import { conform, SPARED } from "../../src/system/conform.ts";
import { fileStamp } from "../../src/system/files.ts";
import { scenario } from "../support/scratch.ts";

const LAYOUT = { config: "ours\n", info: { exclude: "ours\n", absent: undefined }, refs: {}, modules: SPARED };

const LEFT_BY_A_BUILD = {
  "other text of the same size": (scratch) => scratch.write("git/config", "mine\n"),
  "new files and folders": (scratch) =>
    ["git/hooks/pre-commit", "git/refs/heads/a", "git/info/absent"].map((name) => scratch.write(name, "")),
  "a link to the same text": (
    scratch,
  ) => (rmSync(scratch.path("git/config")), symlinkSync(scratch.path("outside/exclude"), scratch.path("git/config"))),
  "a second name for a file": (scratch) => linkSync(scratch.path("git/config"), scratch.path("second")),
  "a link for a folder": (
    scratch,
  ) => (rmSync(scratch.path("git/refs"), { recursive: true }),
    symlinkSync(scratch.path("outside"), scratch.path("git/refs"))),
  "a folder for a file": (scratch) => (rmSync(scratch.path("git/config")), mkdirSync(scratch.path("git/config"))),
  "no rights": (scratch) => ["git/config", "git/info"].map((name) => chmodSync(scratch.path(name), 0)),
};

scenario("a folder is made to conform, whatever a build left in it, and nothing outside it changes", (scratch) => {
  scratch.write("outside/exclude", "ours\n");
  scratch.write("git/modules/kept", "");
  for (const [what, leave] of Object.entries(LEFT_BY_A_BUILD)) {
    conform(scratch.path("git"), LAYOUT);
    leave(scratch);
    conform(scratch.path("git"), LAYOUT);
    const names = readdirSync(scratch.path("git"), { recursive: true }).sort();
    assert.deepEqual(names, ["config", "info", "info/exclude", "modules", "modules/kept", "refs"], what);
    const [config, info] = ["git/config", "git/info"].map((name) => lstatSync(scratch.path(name)));
    assert.deepEqual(
      [config.isFile(), config.nlink, config.mode & 0o600, info.mode & 0o700],
      [true, 1, 0o600, 0o700],
      what,
    );
    assert.deepEqual([scratch.read("git/config"), scratch.read("outside/exclude")], ["ours\n", "ours\n"], what);
  }
});

scenario("a file has no stamp while a second change could get the same time", (scratch) => {
  scratch.write("file", "");
  const { ctimeMs } = statSync(scratch.path("file"));
  const stampAfter = (milliseconds) => {
    const now = mock.method(Date, "now", () => ctimeMs + milliseconds);
    const stamp = fileStamp(scratch.path("file"));
    now.mock.restore();
    return stamp;
  };
  assert.deepEqual([stampAfter(-5000), stampAfter(5), typeof stampAfter(5000)], [undefined, undefined, "string"]);
});
