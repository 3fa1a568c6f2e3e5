import { Buffer } from "node:buffer";
import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";

export const LOOPBACK = "127.0.0.1";

/** The token lives only in this process's memory and in the address that was printed: no file, variable or cookie. */
export interface Keys {
  token: string;
  port: number;
  isReadOnly: boolean;
}

export type Admission =
  | { kind: "refused"; status: number; why: string; allow?: string }
  /** Without its last slash, the page's relative addresses would lose the token. */
  | { kind: "redirect"; location: string }
  | { kind: "read"; path: string; parameters: Record<string, string> }
  | { kind: "write"; action: string };

/** Says what a request may do. */
export function admit({ method, url = "", headers }: IncomingMessage, { token, port, isReadOnly }: Keys): Admission {
  // The token is the first part of the path, so that every relative address in the page carries it.
  const [, given = "", path, search] = /^\/([^/?]*)(?:\/([^?]*))?\??(.*)/.exec(url) ?? [];
  // Another name would be a foreign site whose DNS points here. A browser leaves port 80 out.
  const isOwnHost = [LOOPBACK, "localhost"].some((host) => headers.host === (port === 80 ? host : `${host}:${port}`));
  if (!isOwnHost || !isSame(given, token)) {
    return { kind: "refused", status: 403, why: "Open the address that `ops board` printed." };
  }
  const action = /^actions\/(.+)/.exec(path ?? "")?.[1];
  if (isReadOnly && (action || method !== "GET")) {
    return { kind: "refused", status: 405, why: "This board only reads.", allow: action ? "" : "GET" };
  }
  const allow = action ? "POST" : "GET";
  if (method !== allow) return { kind: "refused", status: 405, why: `This address takes only a ${allow}.`, allow };
  if (path === undefined) return { kind: "redirect", location: `/${token}/` };
  if (!action) return { kind: "read", path, parameters: Object.fromEntries(new URLSearchParams(search)) };
  // Another port of this machine is another origin, and may serve what an agent wrote, as under `ops try`.
  if (headers.origin !== `http://${headers.host}`) {
    return { kind: "refused", status: 403, why: "A change must come from the board's own page." };
  }
  return { kind: "write", action };
}

function isSame(given: string, token: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(token)];
  return a.length === b.length && timingSafeEqual(a, b);
}
