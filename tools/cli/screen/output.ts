import { Buffer } from "node:buffer";
import { writeSync } from "node:fs";
import { errorCode } from "../../../src/text/errors.ts";
import { plainText } from "../../../src/text/plain.ts";

export const STDOUT = 1;
export const STDERR = 2;

// deno-lint-ignore no-control-regex
const STYLE = /(\x1b\[\d{1,2}m)/;
const LONG = 2 ** 16;
const styled = new Set<number>();

/** Lets the styles that ops adds through on a terminal. Nothing else that could drive one ever gets through. */
export function allowStyles(descriptor: number): void {
  styled.add(descriptor);
}

export function printText(descriptor: number, text: string, end = "\n"): void {
  const parts = styled.has(descriptor) ? text.split(STYLE) : [text];
  const plain = parts.map((part, index) => index % 2 ? part : plainText(part)).join("");
  // Adding to a long text would copy it.
  for (const piece of plain.length > LONG ? [plain, end] : [plain + end]) write(descriptor, piece);
}

export function printJson(value: unknown): void {
  write(
    STDOUT,
    `${JSON.stringify(value).replace(/[\x7f-\x9f]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`)}\n`,
  );
}

/** Writes directly: `process.stdout` takes longer to set up than a query takes to answer. */
function write(descriptor: number, text: string): void {
  // Room for the worst case spares a pass to count the bytes.
  const room = Buffer.allocUnsafe(text.length * 3);
  const bytes = room.subarray(0, room.write(text));
  for (let written = 0; written < bytes.length;) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      // A reader that went away, such as `head` or a closed terminal, is no reason to stop a run.
      if (errorCode(error) !== "EAGAIN") return;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}
