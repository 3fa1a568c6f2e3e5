import { appendFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stateHome } from "../../src/system/environment.ts";
import { inFolder, listIfExists } from "../../src/system/files.ts";
import { errorCode } from "../../src/text/errors.ts";

const IDLE_MS = 4 * 3_600_000;
const CALLS = "calls";

/** What the hooks remember of one conversation. Several of them may run at once. */
export interface Conversation {
  /** Counts a tool call, and gives how many there have been. */
  countCall(): number;
  /** True for one caller only. */
  isFirst(what: string): boolean;
  /** Starts it afresh, and drops those that were left idle. */
  restart(): void;
}

export function openConversation(id: string): Conversation {
  const all = join(stateHome(), "conversations");
  const fileName = (text: string): string => text.replace(/[^\w-]/g, "_").slice(0, 200);
  const folder = join(all, fileName(id));
  const drop = (path: string): void => rmSync(path, { recursive: true, force: true });
  const dropIfIdle = (path: string): void => {
    const stats = statSync(join(path, CALLS), { throwIfNoEntry: false }) ?? statSync(path, { throwIfNoEntry: false });
    if (stats && Date.now() - stats.mtimeMs > IDLE_MS) drop(path);
  };
  return {
    countCall() {
      dropIfIdle(folder);
      const file = join(folder, CALLS);
      // A byte a call, since appending needs no lock.
      inFolder(file, () => appendFileSync(file, "."));
      return statSync(file).size;
    },
    isFirst(what) {
      const file = join(folder, fileName(what));
      try {
        inFolder(file, () => writeFileSync(file, "", { flag: "wx" }));
        return true;
      } catch (error) {
        if (errorCode(error) === "EEXIST") return false;
        throw error;
      }
    },
    restart() {
      drop(folder);
      for (const name of listIfExists(all)) dropIfIdle(join(all, name));
    },
  };
}
