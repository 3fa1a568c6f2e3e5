/** `T001`, `T-01`, `US-12`, `Task 3`, `Step 2.1`: an id that can't be taken for a count or a priority. */
export const NAMED_ID = String
  .raw`(?:(?:[Tt]ask|TASK|[Tt]are[af]a?|[Ss]tep|[Ss]tory|[Pp]aso) ?#?T?|T-?|[A-Z]{2,6}-)\d{1,6}(?:\.\d{1,4})*[a-z]?(?![\p{L}\d])`;

const LEADING_ID = new RegExp(
  String.raw`^[\s*_[\x60]*(?:(${NAMED_ID})|(\d{1,4}(?:\.\d{1,4})+[a-z]?|\d{1,4}(?=[.)]))[.):]?[*_]*(?=\s))`,
  "u",
);

/** The id that a task's text starts with. A plain number is dropped from the text, since the subtask gets its own. */
export function splitId(text: string): { id: string | undefined; text: string } {
  const [whole = "", named, number] = LEADING_ID.exec(text) ?? [];
  const rest = number ? text.slice(whole.length) : text;
  // Bold that held the id, or the title, would be left half open or read as part of the number.
  const isBold = /^\s*\*\*/.test(text);
  const plain = (isBold ? rest.replace(/\*\*/, "").replace(/^\*\*|(?<!\/)\*\*/, "") : rest).trim();
  // A dash ends a subtask's title, which would leave the id alone as its commit's subject.
  return { id: named ?? number, text: named ? plain.replace(`${named} — `, `${named}: `) : plain.replace(/^— /, "") };
}

/** One spelling for `T-01`, `T001`, `Task 1` and `1`. */
export function idKey(id: string): string {
  return id.replace(/^(?:(?:task|tare[af]a?|step|story|paso) ?#?T?|T-?(?=\d)|#)/i, "").replace(/\b0+(?=\d)/g, "")
    .toLowerCase();
}
