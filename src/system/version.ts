import manifest from "../../package.json" with { type: "json" };

/** This package's version, such as `0.1.0`. */
export const VERSION: string = manifest.version;

export function isOlder(version: string, than: string): boolean {
  const [own, other] = [version.split("."), than.split(".")];
  const differences = [0, 1, 2].map((part) => Number(own[part] ?? 0) - Number(other[part] ?? 0));
  return (differences.find(Boolean) ?? 0) < 0;
}

declare const BUILD: string | undefined;

/** A digest of the bundled code, which the build sets. The source has none. */
export function buildDigest(): string | undefined {
  return typeof BUILD === "string" ? BUILD : undefined;
}
