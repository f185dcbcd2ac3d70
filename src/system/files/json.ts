import { readText } from "./text.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

/** The object in a JSON file that another tool keeps, if the file is there and holds one. */
export function readJsonObject(path: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(readText(path));
    return typeof value === "object" && value !== null ? (value as JsonObject) : undefined;
  } catch {
    return undefined;
  }
}
