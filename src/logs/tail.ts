import { Buffer } from "node:buffer";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { ifExists } from "../system/files.ts";

/** Gives the function that reads the whole lines which a file has gained since the last call. */
export function followFile(file: string): () => string {
  let offset = 0;
  return () => {
    const { text, end } = linesFrom(file, offset);
    offset = end;
    return text;
  };
}

/** The whole lines of a file from byte `offset` on, and the bytes that they span. A negative one counts from the end. */
export function linesFrom(file: string, offset: number): { text: string; start: number; end: number } {
  let from = Math.max(0, offset);
  const bytes = readFrom(file, (size) => offset < 0 ? from = Math.max(0, size + offset) : offset);
  const [start, end] = [offset < 0 && from > 0 ? bytes.indexOf("\n") + 1 : 0, bytes.lastIndexOf("\n") + 1];
  return { text: bytes.toString("utf8", start, end), start: from + start, end: from + end };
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
