// The rule for addresses is tested here alone, where no connection is made.
import assert from "node:assert/strict";
import fc from "fast-check";
import { isListed, isPublic, targetOf } from "../../src/workspace/network/reach.ts";
import { withoutTokens } from "../../src/workspace/sandbox/tool_settings.ts";
import { expandVariables } from "../../src/workspace/sandbox/variables.ts";
import { SEEDED } from "../support/arbitraries.ts";

Deno.test("only an address that anyone could reach is public, and never this machine's own", () => {
  const shut = `127.0.0.1 0.0.0.0 10.1.2.3 172.31.0.1 192.168.1.1 169.254.169.254 100.64.0.1 224.0.0.1 ::1 :: fe80::1
    fd00:ec2::254 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 9.9.9.9 name`.split(/\s+/);
  const open = ["8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"];
  assert.deepEqual([...shut, ...open].filter((address) => isPublic(address, ["9.9.9.9"])), open);
});

Deno.test("however a private address is spelt in a URL, it isn't public", () => {
  fc.assert(
    fc.property(fc.constantFrom(10, 127), fc.nat(2 ** 24 - 1), (first, rest) => {
      const number = first * 2 ** 24 + rest;
      const hex = number.toString(16).padStart(8, "0");
      for (const host of [number, `0x${hex}`, `${first}.${rest}`, `[::ffff:${hex.slice(0, 4)}:${hex.slice(4)}]`]) {
        const { host: address } = targetOf(`http://${host}/`);
        assert.ok(/^[\d.]+$|:/.test(address) && !isPublic(address, []), address);
      }
    }),
    SEEDED,
  );
});

Deno.test("a listed host covers itself, and with a star the names below it", () => {
  const patterns = ["A.test", "*.b.test", "c.test:8080", "[::2]"];
  const open = ["a.test", "a.test.:81", "x.y.b.test", "c.test:8080", "[::2]:5"];
  const shut = ["xa.test", "x.a.test", "b.test", "xb.test", "c.test", "a.test.other"];
  assert.deepEqual([...open, ...shut].filter((host) => isListed(targetOf(`http://${host}`), patterns)), open);
});

Deno.test("settings keep their registries and lose their tokens", () => {
  const kept = [
    "registry=https://auth.example:8443/npm",
    "@auth0:registry=https://a.example",
    "  auth0:",
    "//a.example/:_authToken=${GIVEN}",
  ];
  const secret = [
    "//a.example/:_authToken=hush",
    "//a.example/:_password=hush",
    "_auth = hush",
    "//b.example/:_authToken=${hush}",
    '  npmAuthToken: "hush"',
    "index-url = https://me:hush@a.example/simple",
    '[url "https://hush@a.example/"]',
    'registry = { url = "https://b.example", token = "hush" }',
    "ossrhPass=hush",
    "gpr.pat=hush",
    "GITHUB_TOKEN_RO=hush",
    'key="hush"',
    '"//a.example/:_authToken" "hush"',
    "<sonar.token>hush</sonar.token>",
    "signing.password=hush",
    "<server><password>\nhush</password></server>",
    "https-proxy=http://hush:3128",
  ];
  const text = withoutTokens([...kept, ...secret].join("\n"), ["GIVEN"]);
  assert.ok(text.startsWith(kept.join("\n")) && text.includes("index-url = https://a.example/simple"), text);
  assert.match(text, /url = "https:\/\/b.example"/);
  assert.doesNotMatch(text, /hush/);
});

Deno.test("`env` fills variables in once, and runs nothing", () => {
  const written = { A: "db_$SLOT/${SLOT}x", B: "$NONE", C: "$$SLOT $(id) $5", D: "$LOOP" };
  assert.deepEqual(expandVariables(written, { SLOT: "2", LOOP: "$SLOT" }), {
    A: "db_2/2x",
    B: undefined,
    C: "$SLOT $(id) $5",
    D: "$SLOT",
  });
});
