export function section(title: string, text: string): string | false {
  return text.trim() !== "" && `## ${title}\n\n${text.trim()}`;
}

export function compose(parts: readonly (string | false | undefined)[]): string {
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
