import { OpsError } from "../text/errors.ts";

/** Words that approve whatever was just shown, without naming it. */
const WHOLE_PHRASES =
  /^(marca(la)? como (terminad[ao]|completad[ao])|mark( it)? as (done|complete)|confirmed|confirmado)$/;

/** Whether `words` explicitly approve the thing that has one of `names`. A casual "ok" or "listo" doesn't. */
function isApproval(words: string, names: readonly string[]): boolean {
  const said = words.trim().toLowerCase().replace(/\s+/g, " ").replace(/[.!]$/, "");
  const named = /^(?:apruebo|(?:i )?approve) (.+)$/.exec(said)?.[1];
  return named ? names.some((name) => name.toLowerCase() === named) : WHOLE_PHRASES.test(said);
}

/** Throws unless `words` approve; `undefined` means that nobody was there to ask. The first name is the one to suggest. */
export function requireApproval(words: string | undefined, names: readonly string[], command = ""): void {
  if (words !== undefined && isApproval(words, names)) return;
  const why = words === undefined
    ? "this needs a person's explicit approval"
    : `${JSON.stringify(words)} isn't an explicit approval`;
  throw new OpsError(`${why}, so nothing was changed`, {
    "to approve": `${command}--approve ${JSON.stringify(`apruebo ${names[0]}`)}`,
  });
}
