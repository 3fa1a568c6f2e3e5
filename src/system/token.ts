import { Buffer } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";

/** Random hex digits, straight from the system: `node:crypto` takes longer to load than a claim takes. */
export function randomToken(bytes = 6): string {
  const buffer = Buffer.alloc(bytes);
  const descriptor = openSync("/dev/urandom", "r");
  readSync(descriptor, buffer, 0, bytes, null);
  closeSync(descriptor);
  return buffer.toString("hex");
}
