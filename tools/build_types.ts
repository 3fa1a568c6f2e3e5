// Writes dist/mod.d.mts: the library's types in one file that needs no other package.
import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";

const compilerOptions = {
  allowImportingTsExtensions: true,
  noCheck: true,
  noEmitOnError: false,
  strict: true,
  stripInternal: true,
};
const types = await rollup({
  input: "mod.ts",
  plugins: [dts({ compilerOptions })],
  external: (name) => !name.endsWith(".ts"),
  treeshake: { moduleSideEffects: false },
});
const { output: [{ imports }] } = await types.write({ file: "dist/mod.d.mts" });
if (imports.length > 0) {
  throw new Error(`the library's types would need ${imports.join(", ")}; mark what uses them as internal`);
}
