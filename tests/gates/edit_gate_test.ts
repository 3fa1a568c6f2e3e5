import assert from "node:assert/strict";
import fc from "fast-check";
import { editGate } from "../../src/gates/edit_gate.ts";
import { parseGate } from "../../src/gates/gate.ts";
import { parseYaml, yamlString } from "../../src/text/yaml.ts";
import { SEEDED } from "../support/arbitraries.ts";

Deno.test("resolving a gate changes its status and no other byte", () => {
  const shapes = fc.record({
    top: fc.constantFrom("", "\ufeff", "\n\n"),
    key: fc.constantFrom("status", "Status", '"status"'),
    value: fc.constantFrom("pendiente", "'pendiente'", "resuelta?", "[a, b]"),
    rest: fc.constantFrom("", "\nline: admin", "\n# why\ncovers:\n  - abc"),
    body: fc.constantFrom("", "\nstatus: pendiente\n", "\n\n---\n"),
    lineEnd: fc.constantFrom("\n", "\r\n"),
  });
  fc.assert(
    fc.property(shapes, ({ top, key, value, rest, body, lineEnd }) => {
      const text = (status) => `${top}---\nhito: m\n${key}: ${status}${rest}\n---${body}`.replaceAll("\n", lineEnd);
      const gate = parseGate("checkpoints/m.md", text(value));
      assert.equal(gate.isResolved, false);
      assert.equal(editGate(gate, { status: "resuelta" }), text("resuelta"));
    }),
    SEEDED,
  );
});

Deno.test("any text written as a YAML value reads back as itself", () => {
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: "binary" }), fc.string()), (text) => {
      assert.deepEqual(parseYaml(`a: ${yamlString(text)}\nb: [${yamlString(text)}]`).data, { a: text, b: [text] });
    }),
    SEEDED,
  );
});
