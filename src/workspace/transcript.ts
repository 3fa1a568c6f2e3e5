import type { Buffer } from "node:buffer";
import { StringDecoder } from "node:string_decoder";
import type { Stream } from "../system/child.ts";
import { appendToLog } from "../system/files.ts";
import { printedText } from "../text/plain.ts";
import type { Secrets } from "./secrets.ts";

/** One call's share of a log. Past it, only the end is kept. */
const LOG_LIMIT = 2 ** 20;
const TAIL_LIMIT = 8000;
/** A longer line is passed on in pieces, so that memory stays flat. */
const LINE_LIMIT = 2 ** 22;

/** What one process printed: masked, logged up to a limit, and passed on in whole lines. */
export interface Transcript {
  write(chunk: Buffer, stream: Stream): void;
  /** Gives the end of the output. */
  close(): string;
}

export function openTranscript(
  { file, heading: title, onLogged }: { file: string | undefined; heading: string; onLogged?(text: string): void },
  secrets: Secrets,
  onLines?: (lines: string, stream: Stream) => void,
): Transcript {
  const streams = {
    stdout: { decoder: new StringDecoder(), partial: "" },
    stderr: { decoder: new StringDecoder(), partial: "" },
  };
  let heading = `\n--- ${title}\n`;
  let length = 0;
  let tail = "";

  function append(text: string): void {
    const masked = secrets.mask(heading + text);
    if (file) appendToLog(file, masked);
    onLogged?.(masked);
    heading = "";
  }

  // Only whole lines are masked, so a secret that comes in two writes is still seen in one piece.
  function pass(lines: string, stream: Stream): void {
    if (length + lines.length <= LOG_LIMIT) append(lines);
    length += lines.length;
    tail = (lines.length > 2 * TAIL_LIMIT ? lines : tail + lines).slice(-2 * TAIL_LIMIT);
    onLines?.(lines, stream);
  }

  return {
    write(chunk, stream) {
      const state = streams[stream];
      const text = state.decoder.write(chunk);
      const end = state.partial.length > LINE_LIMIT ? text.length : text.lastIndexOf("\n") + 1;
      if (end > 0) pass(state.partial + text.slice(0, end), stream);
      state.partial = end > 0 ? text.slice(end) : state.partial + text;
    },
    close() {
      for (const stream of ["stdout", "stderr"] as const) {
        if (streams[stream].partial) pass(`${streams[stream].partial}\n`, stream);
      }
      const end = secrets.mask(printedText(tail)).slice(-TAIL_LIMIT).trim();
      if (length > LOG_LIMIT) {
        append(`[the log is capped; this call printed ${length} characters, ending with:]\n${end}\n`);
      }
      return end;
    },
  };
}
