/** The server answered, and said no. Any other error means that it didn't answer. */
export class Refusal extends Error {}

export async function ask(name, parameters = {}) {
  const response = await fetch(`api/${name}?${new URLSearchParams(parameters)}`);
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}
