import { OpsError } from "../text/errors.ts";
import { oneLine } from "../text/plain.ts";

/** Words that approve whatever was just shown, without naming it. */
const WHOLE_PHRASES =
  /^(marca(la)? como (terminad[ao]|completad[ao])|mark( it)? as (done|complete)|confirmed|confirmado)$/;

// Only these shapes count, so no negation, question or condition can.
const LEAD =
  /^(?:(?:sí|yes|ok|okay|vale|dale|perfecto|genial|bien|great|(?:looks |all )?good|perfect|nice|lgtm)[,.!]? |si[,.!] )+/;
const THANKS = /[,.!]? (?:gracias|thanks|thank you)$/;
const VERB_FIRST = /^(?:(?:yo )?(?:l[ao] )?apruebo|aprobad[ao]:?|(?:i )?approved?:?) (.+)$/;
const VERB_LAST = /^(.+?),? (?:(?:queda |está )?aprobad[ao]|l[ao] apruebo|(?:is )?approved)$/;
const ARTICLE = /^(?:(?:la|el|los|the) )?(?:(?:subtarea|tarea|hitos?|subtask|task|milestones?) )?/;

/** Whether `words` explicitly approve the thing that has one of `names`. A casual "ok" or "listo" doesn't. */
function isApproval(words: string, names: readonly string[]): boolean {
  const said = oneLine(words).normalize().toLowerCase().replace(/^["“'¡]+|["”'.!]+$/g, "").replace(LEAD, "").replace(
    /^¡/,
    "",
  ).replace(THANKS, "");
  const named = (VERB_FIRST.exec(said) ?? VERB_LAST.exec(said))?.[1];
  if (named === undefined) return WHOLE_PHRASES.test(said);
  const spellings = [named, named.replace(ARTICLE, "").replace(/,? (?:y|and) |, /g, " ")];
  return names.some((name) => spellings.includes(name.normalize().toLowerCase()));
}

/** Throws unless `words` approve; `undefined` means that nobody was there to ask. The first name is the one to suggest. */
export function requireApproval(words: string | undefined, names: readonly string[], command = ""): void {
  if (words !== undefined && isApproval(words, names)) return;
  const why = words === undefined
    ? "this needs a person's explicit approval"
    : `${JSON.stringify(words)} isn't an explicit approval`;
  throw new OpsError(`${why}, so nothing was changed`, {
    "to approve": `${command}--approve ${JSON.stringify(`approve ${names[0]}`)}`,
  });
}
