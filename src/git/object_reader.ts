import { Buffer } from "node:buffer";
import { type ChildProcess, spawn } from "node:child_process";
import { detachedEnvironment } from "../system/environment.ts";
import { OpsError } from "../text/errors.ts";

export interface GitObject {
  id: string;
  type: string;
  size: number;
}

/** Reads a repository with one long-lived git process. Git rereads a ref at each question, so no answer is stale. */
export interface ObjectReader {
  /** The id that a revision such as `refs/heads/main` or `abc123^{tree}` stands for. */
  resolve(revision: string): Promise<string | undefined>;
  sizeOf(revision: string): Promise<number>;
  read(revision: string): Promise<(GitObject & { bytes: Buffer }) | undefined>;
  /** Lets the process end. A later question starts another. */
  close(): void;
}

type ObjectAnswer = Awaited<ReturnType<ObjectReader["read"]>>;

interface ReaderProcess {
  child: ChildProcess;
  waiting: { wantsBytes: boolean; resolve(answer: ObjectAnswer): void; reject(error: Error): void }[];
}

export function openObjectReader(cwd: string): ObjectReader {
  let current: ReaderProcess | undefined;

  function start(): ReaderProcess {
    const options = { cwd, env: detachedEnvironment(), detached: true };
    const child = spawn("git", ["cat-file", "--batch-command"], { ...options, stdio: ["pipe", "pipe", "ignore"] });
    const session: ReaderProcess = { child, waiting: [] };
    child.stdout.on("data", answerInOrder(session));
    const fail = (): void => {
      if (current === session) current = undefined;
      for (const { reject } of session.waiting.splice(0)) {
        reject(new OpsError(`git cat-file ended before it answered, in ${cwd}`));
      }
    };
    child.on("error", fail).on("close", fail).stdin.on("error", () => {});
    return session;
  }

  const ask = (command: "info" | "contents", revision: string): Promise<ObjectAnswer> =>
    new Promise((resolve, reject) => {
      current ??= start();
      current.waiting.push({ wantsBytes: command === "contents", resolve, reject });
      // Questions asked together go out in one write.
      const { stdin } = current.child;
      stdin?.cork();
      stdin?.write(`${command} ${revision.replaceAll("\n", " ")}\n`);
      queueMicrotask(() => stdin?.uncork());
    });

  return {
    resolve: async (revision) => (await ask("info", revision))?.id,
    sizeOf: async (revision) => (await ask("info", revision))?.size ?? 0,
    read: (revision) => ask("contents", revision),
    close() {
      current?.child.stdin?.end();
      current = undefined;
    },
  };
}

/** An answer is `<id> <type> <size>` on a line, then the bytes and a line feed if they were asked for. */
function answerInOrder({ waiting }: ReaderProcess): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let [length, needed] = [0, 0];
  return (chunk) => {
    chunks.push(chunk);
    length += chunk.length;
    if (length < needed) return;
    let rest = Buffer.concat(chunks);
    for (let lineEnd; waiting[0] && (lineEnd = rest.indexOf(10)) >= 0; needed = 0) {
      const [, id, type = "", size] = /^([0-9a-f]+) (\w+) (\d+)$/.exec(rest.toString("utf8", 0, lineEnd)) ?? [];
      needed = lineEnd + 1 + (id && waiting[0].wantsBytes ? Number(size) + 1 : 0);
      if (rest.length < needed) break;
      waiting.shift()?.resolve(
        id ? { id, type, size: Number(size), bytes: rest.subarray(lineEnd + 1, needed - 1) } : undefined,
      );
      rest = rest.subarray(needed);
    }
    [chunks, length] = [[rest], rest.length];
  };
}

/** The entries of a tree, or `undefined` when the revision names none. */
export async function readTree(
  objects: ObjectReader,
  revision: string,
): Promise<{ name: string; mode: string; id: string }[] | undefined> {
  const tree = await objects.read(revision);
  if (tree?.type !== "tree") return undefined;
  const entries = [];
  for (let at = 0; at < tree.size;) {
    const [space, nul] = [tree.bytes.indexOf(32, at), tree.bytes.indexOf(0, at)];
    const end = nul + 1 + tree.id.length / 2;
    const text = (from: number, to: number, encoding: "utf8" | "hex" = "utf8") =>
      tree.bytes.toString(encoding, from, to);
    entries.push({ mode: text(at, space), name: text(space + 1, nul), id: text(nul + 1, end, "hex") });
    at = end;
  }
  return entries;
}

/** The text of a file, or `undefined` when there is none, or it is too large to be settings or source. */
export async function textOfBlob(objects: ObjectReader, revision: string): Promise<string | undefined> {
  const blob = await objects.sizeOf(revision) <= 4 * 2 ** 20 ? await objects.read(revision) : undefined;
  return blob?.type === "blob" ? blob.bytes.toString() : undefined;
}
