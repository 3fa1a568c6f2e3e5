import assert from "node:assert/strict";
import { rankSources, withWrongLogic } from "../../src/status/break_source.ts";

Deno.test("logic is made wrong, and comments, strings, loops, types and inline tests stay", () => {
  for (
    const [code, wrong] of [
      ["if (a === b) return true;", "if (a !== b) return false;"],
      ["const sum = (a, b) => a + b;", "const sum = (a, b) => a - b;"],
      ['def name():\n    """a == b"""\n    return "ana"', 'def name():\n    """a == b"""\n    return "?ana"'],
      ["int f(char * p) {\n  /* a == b */\n  return 0;\n}", "int f(char * p) {\n  /* a == b */\n  return 1;\n}"],
      ["fn f() {\n  a * b\n}\n#[cfg(test)]\nmod t { a == b }", "fn f() {\n  a + b\n}\n#[cfg(test)]\nmod t { a == b }"],
      ['log("a == b"); // a == b', undefined],
      ["while (a != b) step();", undefined],
      ['if __name__ == "__main__":', undefined],
      ["fn f<T: Read + Write>() {}", undefined],
    ]
  ) assert.equal(withWrongLogic(code), wrong);
});

Deno.test("each main language gets its turn, and tests, examples and settings get none", () => {
  const sizes = {
    "a.rb": 900,
    "b.rb": 800,
    "web/c.ts": 500,
    "d.py": 10,
    "test/e.rb": 999,
    "examples/f.ts": 999,
    "vite.config.ts": 999,
  };
  const files = Object.entries(sizes).map(([path, size]) => ({ path, size }));
  assert.deepEqual(rankSources(files).map(({ path }) => path), ["a.rb", "web/c.ts", "b.rb"]);
});
