// A scratch folder as one readable text, and back. Each entry is a line `=== <kind> <path>`, its text and a line feed.
// Git's objects and indexes are spelt out, and what belongs to one machine is a `{{placeholder}}`.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { deflateSync } from "node:zlib";

/** When every recording begins, by its own clock. All that can expire has done so, and so nothing changes with time. */
export const RECORDED_AT = new Date("2020-01-06T09:00:00Z");

/** Git's own notes, which nothing reads. The stash is a reflog, and stays. */
const NOISE = /\/(COMMIT_EDITMSG|FETCH_HEAD|ORIG_HEAD)$|\.git\/logs\/(HEAD|refs\/(heads|remotes))$/;
/** `<pid>_<start>_<boot>_<space>` */
const PROCESS = /\b\d+_\w+_(?:[0-9a-f]{8}_\d+|0_0)\b/g;

const hash = (algorithm, bytes) => createHash(algorithm).update(bytes).digest("hex");
/** What the folder of a project's worktrees is named after. */
const digestOf = (scratch, project) => hash("sha256", scratch.path(`${project}/.git/ops`)).slice(0, 8);

export function pack(scratch, folders) {
  const repository = folders.find((name) => scratch.has(`${name}/.git`));
  function entriesOf(path) {
    if (NOISE.test(path) || !scratch.has(path)) return [];
    if (path.endsWith(".git/objects")) return objectsOf(scratch, path);
    if (basename(path) === "index") {
      return [["index", path, git(scratch, `${repository}/.git`, ["ls-files", "--stage"], { index: path })]];
    }
    if (statSync(scratch.path(path)).isFile()) return [["file", path, scratch.read(path)]];
    const inside = readdirSync(scratch.path(path)).sort().flatMap((name) => entriesOf(`${path}/${name}`));
    return inside.length > 0 ? inside : [["folder", path, ""]];
  }
  let text = folders.flatMap(entriesOf).map(([kind, path, text]) => {
    assert.doesNotMatch(text, /^=== |\{\{|[\0\r\ufffd]/m, `${path} can't be spelt out`);
    return `=== ${kind} ${path}\n${text}\n`;
  }).join("");

  text = text.replaceAll(scratch.folder, "{{scratch}}")
    .replace(/\{\{scratch\}\}\/([^\s,"]+) \d+ \d+ \d{19}/g, "{{scratch}}/$1 {{stat $1}}");
  for (const name of folders) text = text.replaceAll(`-${digestOf(scratch, name)}`, `-{{digest ${name}}}`);
  // No system has such a pid or such a boot, so only its heartbeat could speak for the process.
  const processes = [...new Set(text.match(PROCESS))];
  return text.replace(PROCESS, (id) => `${9_000_001 + processes.indexOf(id)}_1_00000000_1`);
}

export function unpack(scratch, archive) {
  const text = readFileSync(archive, "utf8").replaceAll("{{scratch}}", scratch.folder)
    .replace(/\{\{digest (\S+?)\}\}/g, (_, project) => digestOf(scratch, project));
  const entries = text.split(/^=== /m).slice(1).map((entry) => /^(\S+) (.+)\n([^]*)\n$/.exec(entry).slice(1));
  const repositories = entries.flatMap(([, path]) => /^([^/]+)\/\.git\/HEAD$/.exec(path)?.[1] ?? []);
  // These need the other files to be there.
  const isLate = ([kind, , text]) => kind === "index" || text.includes("{{stat ");

  for (const [kind, path, text] of entries.toSorted((one, other) => isLate(one) - isLate(other))) {
    if (kind === "folder") mkdirSync(scratch.path(path), { recursive: true });
    else if (kind === "file") writeOld(scratch.path(path), withStats(scratch, text));
    else if (kind !== "index") writeObject(scratch.path(path), kind, text);
    else git(scratch, `${repositories[0]}/.git`, ["update-index", "--index-info"], { index: path, input: text });
  }
  for (const name of repositories) scratch.folderAt(name).git("update-index", "-q", "--refresh");
}

/** Those that no ref reaches too, since a worktree's index may name them. */
function objectsOf(scratch, folder) {
  const ask = (...args) => git(scratch, dirname(folder), args);
  return ask("cat-file", "--batch-all-objects", "--batch-check").trim().split("\n").map((row) => {
    const [id, kind] = row.split(" ");
    return [kind, `${folder}/${id}`, ask("cat-file", "-p", id)];
  });
}

function writeObject(path, kind, text) {
  const treeRow = ([, mode, id, name]) => [Buffer.from(`${mode} ${name}\0`), Buffer.from(id, "hex")];
  const body = kind === "tree"
    ? Buffer.concat([...text.matchAll(/^0?(\d+) \w+ (\w+)\t(.+)$/gm)].flatMap(treeRow))
    : Buffer.from(text);
  const object = Buffer.concat([Buffer.from(`${kind} ${body.length}\0`), body]);
  const id = basename(path);
  assert.equal(hash("sha1", object), id, `${path} isn't as it was recorded`);
  writeOld(join(dirname(path), id.slice(0, 2), id.slice(2)), deflateSync(object));
}

function withStats(scratch, text) {
  return text.replace(/\{\{stat (\S+?)\}\}/g, (_, path) => {
    // Node's, because ops will compare them with what Node says, to the nanosecond.
    const script = "s = fs.statSync(process.argv[1], { bigint: true }); `${s.ino} ${s.size} ${s.ctimeNs}`";
    return run(scratch, ["node", "-p", script, scratch.path(path)]).trim();
  });
}

/** A fresh time would be a heartbeat. */
function writeOld(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  utimesSync(path, RECORDED_AT, RECORDED_AT);
}

function git(scratch, gitFolder, args, { index, input } = {}) {
  const variables = index ? [`GIT_INDEX_FILE=${scratch.path(index)}`] : [];
  return run(scratch, [...variables, "git", `--git-dir=${gitFolder}`, ...args], input);
}

function run(scratch, words, input) {
  const variables = Object.entries(scratch.env).map((pair) => pair.join("="));
  return execFileSync("env", ["-i", ...variables, ...words], { cwd: scratch.folder, encoding: "utf8", input });
}
