import { formatBytes } from "../text/format.ts";
import { spelledName } from "../text/plain.ts";
import type { ChangedFile } from "./changed_files.ts";

export function pathsOf({ path, from }: Pick<ChangedFile, "path" | "from">): string {
  return spelledName(from ? `${from} → ${path}` : path);
}

/** What stands for the counts of lines in a binary file. */
export function sizesOf({ sizes }: Pick<ChangedFile, "sizes">): string | undefined {
  return sizes && `binary, ${sizes.filter((size) => size !== null).map(formatBytes).join(" → ")}`;
}
