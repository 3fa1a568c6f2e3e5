/** The line of a milestone that names none. */
export const MAIN_LINE = "main";

export const LINE_NAME_FIX = "use lower-case letters, digits and single hyphens, such as `admin` or `billing-v2`";

export function isLineName(name: string): boolean {
  return /^[a-z0-9]+(-[a-z0-9]+)*$/.test(name);
}
