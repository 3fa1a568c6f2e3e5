/** Front matter and code fences, which stay as they are. */
const VERBATIM = String.raw`(?<![^])---\n[^]*?\n---$|^ *(?<fence>\x60{3,}|~{3,})[^]*?^ *\k<fence>`;
const UNDERLINED = String.raw`(?<=\n\n|(?<![^]))(?<title>[\p{L}\p{N}].*)\n(?<rule>={3,}|-{3,}) *$`;
const DRAWN_BOX = String.raw`^(?<indent>[ \t]*)(?:[-*+] +)?(?<box>[☐⬜🔲☑☒✅])\ufe0f? `;
const OPEN_BOX = /^[ \t]*(?:[-*+] +)?[☐⬜🔲]/mu;

/** Respells underlined headings and drawn boxes (`☐`, `✅`), in a file that has no others. No line moves. */
export function usualSpelling(text: string): string {
  if (!/^##? /m.test(text.replace(new RegExp(VERBATIM, "gmu"), ""))) {
    text = replaceProse(text, UNDERLINED, ({ title, rule }) => `${rule?.startsWith("=") ? "#" : "##"} ${title}\n`);
  }
  // With no open box among them, ticks only decorate a list.
  if (!OPEN_BOX.test(text) || /^[ \t]*[-*+] +\[[ xX]\]/m.test(text)) return text;
  return replaceProse(text, DRAWN_BOX, ({ indent, box = "" }) => `${indent}- [${OPEN_BOX.test(box) ? " " : "x"}] `);
}

function replaceProse(text: string, pattern: string, respell: (groups: Record<string, string>) => string): string {
  return text.replace(new RegExp(`(?<verbatim>${VERBATIM})|${pattern}`, "gmu"), (...match) => {
    const groups: Record<string, string> = match.at(-1);
    return groups.verbatim ?? respell(groups);
  });
}
