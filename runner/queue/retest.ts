import { basename, dirname } from "node:path";
import { commitTree } from "../../src/git/git.ts";
import { textOfBlob } from "../../src/git/object_reader.ts";
import { type FileChange, isFile, readChanges, reverting, type TreeEntry } from "../../src/git/read_changes.ts";
import { closingOf, ownChecksOf } from "../../src/line/closing.ts";
import { details } from "../../src/plan/details.ts";
import type { Milestone } from "../../src/plan/milestone.ts";
import type { Checked, WorkspaceContext } from "../../src/workspace/execute.ts";
import type { Host } from "../../src/workspace/host.ts";
import { isTest } from "../../src/workspace/path_kinds.ts";
import { verifyCommit } from "../../src/workspace/verify.ts";
import type { Candidate } from "./candidate.ts";
import { noteFlake } from "./checker.ts";
import type { GuardedChange, Submission } from "./land.ts";
import type { Line } from "./line.ts";
import { isManifest, withNewDependencies } from "./manifests.ts";

/** A Rust file's own tests, as rustfmt lays them out. */
const INLINE_TESTS =
  /^#\[(?:cfg\(test\)|(?:\w+::)?test\b.*)\]\s*(?:#\[.*\]\s*)*(?:pub\S* )?(?:mod \w+;|(?:mod|(?:async )?fn) .*\{\r?\n[^]*?^\})/gm;
const DOC_TESTS = /^[ \t]*\/\/[/!] *```.*\n(?:[ \t]*\/\/[/!].*\n)*?[ \t]*\/\/[/!] *``` *\r?$/gm;
/** A check that only looks at files. */
const LOOKS = /^(! *)?(grep|test|\[|cat|ls|jq) [^;&|]*$/;

/** What fails once `paths` are put back as the tip has them. */
export interface BrokenChecks {
  why: string;
  output: string;
  paths: string[];
}

/**
 * Checks a green candidate again with the tests, and the files that decide how the checks run, as the tip has them.
 * Says what that breaks, if anything: then the change is green only by its own edits to them.
 */
export async function retest(
  line: Line,
  { change, subtask, milestone, context, enter }: Submission & { milestone: Milestone; context: WorkspaceContext },
  { on: tip, tree, commit }: Candidate,
): Promise<BrokenChecks | undefined> {
  const { host, settings: { verify = [], verifyMilestone } } = line;
  const checkFiles = new Set(change.checkFiles);

  const files = tip === change.parent ? change.files : await readChanges(host.project.git, tip, tree);
  const edits = new Map<string, TreeEntry>();
  for (const file of files.filter((file) => bearsOnChecks(change, file))) {
    const entry = await asTested(host, file, { tip, files, isWhole: checkFiles.has(file.path) || isTest(file.path) });
    if (entry.id !== file.after.id || entry.mode !== file.after.mode) edits.set(file.path, entry);
  }
  // The subtask's own check may well look for the very assertion that it added.
  const onlyAdds = files.every(({ path, removed, added }) =>
    !edits.has(path) || (removed === 0 && added > 0 && !checkFiles.has(path))
  );
  const looksAtEdit = (command: string): boolean =>
    LOOKS.test(command) && [...edits.keys()].some((path) => command.includes(basename(path)));
  const checks = [...verify, ...details(subtask).checks.filter((command) => !onlyAdds && !looksAtEdit(command))];
  // A subtask that was added to get the closing checks green mustn't do that by changing them.
  const earlier = [...ownChecksOf(milestone), ...closingOf(milestone)?.red ? verifyMilestone : []];
  const further = earlier.filter((command) => !checks.includes(command));
  if (edits.size === 0 || checks.length + further.length === 0) return undefined;

  enter("retest");
  async function run(edits: ReadonlyMap<string, TreeEntry>): Promise<Checked> {
    const message = "The change, with the tests and the checks as they were\n";
    const control = await commitTree(host.project.git, await context.workspace.editTree(tree, edits), {
      parents: [tip],
      message,
    });
    return verifyCommit(context, { commit: control, checks, further });
  }
  // New tests may need the new helpers, and new code may need the new tests to be there. Either way will do.
  const fresh = files.filter(({ path, status }) =>
    status === "added" && isTest(path) && !edits.has(path) && !change.allowed.has(path)
  );
  const asItWas = new Map([...edits, ...reverting(fresh)]);
  const first = await run(asItWas);
  if (!first.failure || (fresh.length > 0 && !(await run(edits)).failure)) return undefined;
  const checked = await run(asItWas);
  if (!checked.failure) return void noteFlake(line, context, first.failure);

  const red = checked.results.filter(({ code }) => code !== 0).map(({ command }) => command);
  if (red.length > 0 && red.every((command) => further.includes(command))) {
    // One that is red on the candidate too owes nothing to these edits, and the close will tell of it.
    const { results } = await verifyCommit(context, { commit, checks: verify, further: red });
    if (results.every(({ command, code }) => code !== 0 || !red.includes(command))) return undefined;
  }
  return { ...checked.failure, paths: [...edits.keys()] };
}

export function bearsOnChecks({ allowed, checkFiles }: GuardedChange, { path, status }: FileChange): boolean {
  return !allowed.has(path) &&
    (checkFiles.includes(path) || (status !== "added" && (isTest(path) || path.endsWith(".rs"))));
}

/** The entry that a file has for the second run: the tip's, but for its new dependencies, or in Rust its new code. */
async function asTested(
  host: Host,
  { path, before, after }: FileChange,
  { tip, files, isWhole }: { tip: string; files: readonly FileChange[]; isWhole: boolean },
): Promise<TreeEntry> {
  const [old, now] = await Promise.all(
    [before, after].map((entry) => isFile(entry) ? textOfBlob(host.objects, entry.id) : undefined),
  );
  // A deleted source file takes its own tests with it, and there is nothing left to run them on.
  if (now === undefined) return isWhole ? before : after;
  const isNewPackage = old === undefined && isManifest(path) && path.includes("/") &&
    !await host.objects.resolve(`${tip}:${dirname(path)}`);
  const added = files.filter(({ status }) => status === "added").map(({ path }) => path);
  const text = isNewPackage
    ? now
    : isWhole
    ? withNewDependencies(path, { old, now, added })
    : withOldTests(old ?? "", now);
  if (text === undefined) return before;
  if (text === now) return after;
  return { mode: after.mode, id: await host.project.git.run(["hash-object", "-w", "--stdin"], { input: text }) };
}

function withOldTests(old: string, now: string): string {
  const [was, is] = [old, now].map((text) => text.match(INLINE_TESTS)?.join("\n") ?? "");
  const code = was === "" || was === is ? now : `${now.replace(INLINE_TESTS, "")}\n${was}\n`;
  const examples = (text: string): string[] =>
    (text.match(DOC_TESTS) ?? []).map((example) => example.replace(/^[ \t]*\/\/[/!]/gm, "///"));
  const dropped = examples(old).filter((example) => !examples(now).includes(example));
  return dropped.length === 0 ? code : `${code}\n${dropped.join("\n")}\n#[cfg(doctest)]\nmod earlier_examples {}\n`;
}
