import type { Settings } from "../settings/schema.ts";
import { OpsError } from "../text/errors.ts";

const USUAL_ROLE = "Backend";

export function roleNames(settings: Settings): string[] {
  return settings.roles?.map(({ name }) => name) ?? [];
}

/** For a subtask that was given none: the milestone skill's helper corrupts a line that has no role tag. */
export function defaultRole(settings: Settings): string {
  const names = roleNames(settings);
  return names.includes(USUAL_ROLE) ? USUAL_ROLE : names[0] ?? USUAL_ROLE;
}

/** A role as the settings spell it. A project that lists none takes any. */
export function knownRole(settings: Settings, role: string): string | undefined {
  const { roles = [] } = settings;
  if (roles.length > 0) {
    return roles.find(({ name }) => name === role || name.toLowerCase() === role.toLowerCase())?.name;
  }
  return /^\p{L}[\p{L}\d /&.+-]{0,40}$/u.test(role) ? role.charAt(0).toUpperCase() + role.slice(1) : undefined;
}

/** Checks the roles that a person gave, each alone or in a list with commas. */
export function chosenRoles(settings: Settings, given: readonly string[]): string[] {
  const roles = given.flatMap((list) => list.split(",")).map((role) => role.trim()).filter(Boolean).map((role) => {
    const known = knownRole(settings, role);
    if (known) return known;
    throw new OpsError(`${JSON.stringify(role)} isn't a role of this project`, {
      roles: roleNames(settings).join(", ") || "any name that starts with a letter",
    });
  });
  return [...new Set(roles)];
}
