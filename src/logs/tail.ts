import { Buffer } from "node:buffer";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { ifExists } from "../system/files.ts";

/** Gives the function that reads the whole lines which a file has gained since the last call. */
export function followFile(file: string): () => string {
  let offset = 0;
  return () => {
    const bytes = readFrom(file, () => offset);
    const length = bytes.lastIndexOf("\n") + 1;
    offset += length;
    return bytes.toString("utf8", 0, length);
  };
}

/** The lines in the last `limit` bytes of a file. */
export function endOfFile(file: string, limit: number): string {
  const bytes = readFrom(file, (size) => Math.max(0, size - limit));
  const secondLine = bytes.indexOf("\n") + 1;
  return bytes.toString("utf8", bytes.length === limit && secondLine < limit ? secondLine : 0);
}

function readFrom(file: string, startAt: (size: number) => number): Buffer {
  const descriptor = ifExists(() => openSync(file, "r"));
  if (descriptor === undefined) return Buffer.alloc(0);
  try {
    const { size } = fstatSync(descriptor);
    const bytes = Buffer.alloc(Math.max(0, size - startAt(size)));
    return bytes.subarray(0, bytes.length && readSync(descriptor, bytes, 0, bytes.length, startAt(size)));
  } finally {
    closeSync(descriptor);
  }
}
