import { distance } from "fastest-levenshtein";

/** A hint for a name that is not one of `known`: the nearest if it looks like a slip, or else the choices. */
export function suggest(name: string, known: Iterable<string>): string {
  const choices = [...known];
  let nearest: string | undefined;
  let limit = Math.max(2, name.length / 3);
  for (const choice of choices) {
    const edits = distance(name.toLowerCase(), choice.toLowerCase());
    if (edits <= limit) [nearest, limit] = [choice, edits - 1];
  }
  if (nearest !== undefined) return `Did you mean "${nearest}"?`;
  if (choices.length === 0) return "Remove it.";
  return `Choose from: ${choices.slice(0, 20).join(", ")}${choices.length > 20 ? ", ..." : "."}`;
}
