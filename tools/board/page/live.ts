// Keeps the page up to date: it asks for versions, and each part asks again when its own has changed.
import { useEffect, useRef, useState } from "preact/hooks";
import type { Queries } from "../queries.ts";
import { type AnswerTo, ask, type Asked, post, problemOf, Refused, searchOf } from "./api.ts";

const POLL_MS = 1000;

type VersionName = "plan" | "runs" | "notes";

interface Pulse extends Partial<AnswerTo<"versions">> {
  connection?: "live" | "lost";
  /** Why the project can't be read at all. */
  problem?: string;
}

let pulse: Pulse = {};
let timer: ReturnType<typeof setTimeout> | undefined;
let polls = 0;
const listeners = new Set<() => void>();

export async function poll(): Promise<void> {
  clearTimeout(timer);
  // A tab that nobody looks at asks nothing.
  if (document.hidden) return;
  const own = ++polls;
  const next = await ask("versions").then(
    (versions): Pulse => ({ ...versions, connection: "live" }),
    (error): Pulse =>
      error instanceof Refused ? { connection: "live", problem: error.message } : { connection: "lost" },
  );
  if (own !== polls) return;
  pulse = { isReadOnly: pulse.isReadOnly, ...next };
  for (const listener of listeners) listener();
  timer = setTimeout(poll, POLL_MS);
}

/** Does an action, and looks at once for what it changed. */
export const act: typeof post = (...call) => post(...call).finally(poll);

export function usePulse<Key extends keyof Pulse>(key: Key): Pulse[Key] {
  const [value, setValue] = useState(pulse[key]);
  useEffect(() => {
    const listener = (): void => setValue(pulse[key]);
    listeners.add(listener);
    listener();
    return () => listeners.delete(listener);
  }, [key]);
  return value;
}

export interface Queried<Data> {
  /** It stays through a refusal, so that a plan that is broken for a moment doesn't cost the reader their place. */
  data?: Data;
  problem?: string;
}

/** The answer to a query, asked for again when `follows` changes. With `keepsLast`, the old one stays until then. */
export function useQuery<Name extends keyof Queries>(
  name: Name,
  parameters: Asked,
  { follows, keepsLast }: { follows?: VersionName; keepsLast?: boolean } = {},
): Queried<AnswerTo<Name>> {
  const [search, version] = [searchOf(parameters), usePulse(follows ?? "connection")];
  const [held, setHeld] = useState<Queried<AnswerTo<Name>> & { search?: string; version?: string }>({});
  const isAsking = useRef(false);
  useEffect(() => {
    // What failed as the connection went is asked again when that is back.
    if (version === undefined && held.problem && held.version) setHeld({ ...held, version });
    // One request at a time, so that a slow answer isn't asked for faster than it comes.
    if (isAsking.current || version === undefined || (held.search === search && held.version === version)) return;
    isAsking.current = true;
    ask(name, parameters).then(
      (data) => ({ data }),
      (error) => ({ data: held.search === search ? held.data : undefined, problem: problemOf(error) }),
    ).then((answer) => {
      isAsking.current = false;
      setHeld({ ...answer, search, version });
    });
  }, [search, version, held]);
  return held.search === search || keepsLast ? held : {};
}
