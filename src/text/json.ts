/** The value of a JSON text, or `undefined` when it has none, as after a power cut. */
export function parseJson(text: string | undefined): unknown {
  try {
    return text ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}
