import { applyEdits, type JSONPath, modify, parse, type ParseError } from "jsonc-parser";

/** Adds values to an agent's settings, and keeps all else as it is written. Gives `undefined` when they can't be read. */
export function withJsonAdded(
  settings: string,
  additionsTo: (parsed: unknown) => { path: JSONPath; value: unknown }[] | undefined,
): string | undefined {
  const bom = settings.startsWith("\ufeff") ? "\ufeff" : "";
  const text = settings.trim() ? settings.slice(bom.length) : "{}\n";
  const errors: ParseError[] = [];
  const additions = additionsTo(parse(text, errors, { allowTrailingComma: true }));
  if (!additions || errors.length > 0) return undefined;
  const indent = /^[ \t]+/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.startsWith("\t"), tabSize: indent.length };
  return bom +
    additions.reduce(
      (text, { path, value }) => applyEdits(text, modify(text, path, value, { formattingOptions })),
      text,
    );
}
