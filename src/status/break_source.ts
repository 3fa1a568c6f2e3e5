import { posix } from "node:path";
import { groupBy } from "../text/group_by.ts";
import { decidesChecks, isTest } from "../workspace/path_kinds.ts";

export interface BreakableFile {
  path: string;
  size: number;
}

/** The endings of each language's files. */
const LANGUAGES = [
  "js jsx mjs cjs ts tsx mts cts vue svelte",
  "c cc cpp cxx h hpp m",
  "java kt scala groovy",
  "cs fs",
  "sh bash",
  ..."py rb php go rs swift dart ex zig lua pl hs ml".split(" "),
].map((endings) => endings.split(" "));

const NOT_THE_PRODUCT =
  /(^|\/)(\.|_*(docs?|website|examples?|samples?|demos?|bench\w*|fuzz\w*|vendor|third[-_]?party|external|deps|dist|build|out|static|public|assets|generated|migrat\w+|mocks?|testing|scripts?|tools)_*\/)|[._-](min|d|pb|pb2|gen|generated|stories|config|windows|win32|darwin)\.\w+$|(^|\/)(schema|seeds)\.rb$|tests?\.\w+$/i;
const LARGEST = 500_000;
/** A language with less of the code than this is incidental. */
const LEAST_SHARE = 0.15;

/** Comments and strings, which match first so that nothing in them is changed, and then what can be made wrong. */
const TOKEN = new RegExp(
  [
    /\/\*[^]*?\*\/|"""[^]*?"""|'''[^]*?'''|`(?:\\[^]|[^`\\])*`|(?:\/\/|#).*/,
    /(?<=\breturn |=> )(?:"[\w .,!-]*"|'[\w .,!-]{2,}'|\d+\b(?![.\w]))/,
    /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/,
    /(?<=[\w)\]"'] )(?:[=!]==?|[+*-])(?= )|(?<=\breturn |=> )(?:[Tt]rue|[Ff]alse)\b/,
  ].map(({ source }) => `(${source})`).join("|"),
  "g",
);
const OPPOSITES: Record<string, string> = {
  "==": "!=",
  "!=": "==",
  "===": "!==",
  "!==": "===",
  "+": "-",
  "-": "+",
  "*": "+",
  true: "false",
  false: "true",
  True: "False",
  False: "True",
};
/** A changed loop may never end, and a changed guard of the entry point would start the program. */
const LEFT_ALONE = /\b(for|while|until|__name__|__FILE__|require\.main|import\.meta|static_assert|operator)\b/;
const GIVES_A_RESULT = /\breturn\b|=>|^\s*[\w.]+ [+*-] [\w.]+\s*$|\{ *\w+ [+*-] \w+ *\}/;

/** The product's source files: the largest of each main language first, then the second largest of each, and so on. */
export function rankSources<File extends BreakableFile>(files: readonly File[]): File[] {
  const languageOf = ({ path }: BreakableFile) =>
    LANGUAGES.find((endings) => endings.includes(posix.extname(path).slice(1)));
  const sources = files.filter((file) =>
    languageOf(file) && file.size > 0 && file.size < LARGEST && !NOT_THE_PRODUCT.test(file.path) &&
    !isTest(file.path) &&
    !decidesChecks(file.path)
  ).sort((a, b) => b.size - a.size);
  const bytes = (some: readonly BreakableFile[]): number => some.reduce((sum, { size }) => sum + size, 0);
  return [...groupBy(sources, languageOf).values()].filter((some) => bytes(some) >= LEAST_SHARE * bytes(sources))
    .flatMap((some) => some.map((file, place) => ({ file, place }))).sort((a, b) => a.place - b.place)
    .map(({ file }) => file);
}

export function isWrittenByHand(text: string): boolean {
  return !/do not edit|@generated|(auto-?|code )generated/i.test(text.slice(0, 1000)) &&
    !/[\0\ufffd]|^.{2000}/m.test(text);
}

/**
 * The same code with its comparisons reversed and its results wrong, or `undefined` when it has none. It should still
 * compile, since a build or a demo would notice bad syntax, and prove nothing by it.
 */
export function withWrongLogic(text: string): string | undefined {
  // Rust keeps its tests at the end of the same file.
  const tests = text.search(/#\[cfg\(test\)\]\s*mod \w+ \{/);
  const code = tests < 0 ? text : text.slice(0, tests);
  const wrong = code.replace(TOKEN, (token, _comment, result, _string, operator, offset: number) => {
    if (result === undefined && operator === undefined) return token;
    const end = code.indexOf("\n", offset);
    const line = code.slice(code.lastIndexOf("\n", offset) + 1, end < 0 ? undefined : end);
    if (LEFT_ALONE.test(line)) return token;
    if (result !== undefined) return /^\d/.test(token) ? (token === "0" ? "1" : "0") : `${token[0]}?${token.slice(1)}`;
    // Elsewhere these join strings, bound types or declare pointers.
    if (/^[+*-]$/.test(token) && (!GIVES_A_RESULT.test(line) || /["']/.test(line))) return token;
    return OPPOSITES[token] ?? token;
  });
  return wrong === code ? undefined : wrong + text.slice(code.length);
}

/** For a file with no logic to get wrong. No language reads this. */
export function withBadSyntax(text: string): string {
  return `${text}\n) broken by ops doctor (\n`;
}
