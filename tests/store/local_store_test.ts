import assert from "node:assert/strict";
import { locate } from "../../src/store/locate.ts";
import { localStore } from "../../src/store/local_store.ts";
import { scenario } from "../support/scratch.ts";

const [FILE, OTHER] = [".milestones/m.md", ".milestones/a.md"];

function openStore(scratch) {
  const project = scratch.project({ files: { [FILE]: "start\n" } });
  return { project, store: localStore(locate(project.root)) };
}

scenario("an edit that is saved during a change is kept, and the change is made again on it", async (scratch) => {
  const { project, store } = openStore(scratch);
  const edits = ["start\nedited\n"];
  await store.change((draft) => draft.write(FILE, `${draft.read(FILE)}changed\n`), {
    summary: "change",
    beforeSaving: () => edits.splice(0).forEach((text) => project.write(FILE, text)),
  });
  assert.equal(project.read(FILE), "start\nedited\nchanged\n");
});

scenario("a change that fails on a half-saved file is made again on the whole one", async (scratch) => {
  const { project, store } = openStore(scratch);
  project.write(FILE, "");
  await store.change((draft) => {
    if (draft.read(FILE) === "") {
      project.write(FILE, "whole\n");
      throw new Error("the file is empty");
    }
    draft.write(FILE, `${draft.read(FILE)}changed\n`);
  }, { summary: "change" });
  assert.equal(project.read(FILE), "whole\nchanged\n");
});

scenario("a change sees all that the one before it wrote, even in a file that it only reads", async (scratch) => {
  const { project, store } = openStore(scratch);
  let second;
  await store.change((draft) => draft.write(FILE, "first\n"), {
    summary: "first",
    beforeSaving() {
      second ??= store.change((draft) => draft.write(OTHER, draft.read(FILE)), { summary: "second" });
      return new Promise((resolve) => setTimeout(resolve));
    },
  });
  await second;
  assert.equal(project.read(OTHER), "first\n");
});
