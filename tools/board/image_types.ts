const SUBTYPES = new Map([
  ...["png", "jpeg", "gif", "webp", "avif", "bmp"].map((name) => [name, name] as const),
  ["jpg", "jpeg"],
  ["ico", "x-icon"],
  ["svg", "svg+xml"],
]);

/** The media type of a file that a browser shows as a picture. */
export function imageType(path: string): string | undefined {
  const subtype = SUBTYPES.get(/\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "");
  return subtype && `image/${subtype}`;
}
