import { digestOf } from "../system/digest.ts";

/** JSON behind a checksum that also covers its name, so that damage or a misplaced file reads as nothing. */
export function seal(name: string, data: unknown): string {
  const json = JSON.stringify(data);
  return `${digestOf(name + json)}\n${json}`;
}

export function unseal(name: string, text: string): unknown {
  const json = text.slice(text.indexOf("\n") + 1);
  return text.startsWith(`${digestOf(name + json)}\n`) ? JSON.parse(json) : undefined;
}
