import { digestOf } from "../../system/digest.ts";
import { isRecord } from "../../system/records.ts";
import type { Secrets } from "../../system/secrets.ts";

const MARKER = /<<secret ([0-9a-f]{64})>>/g;

/** The entry's key salts the digest, so that equal secrets look different in different entries. */
function markerOf(key: string, secret: string): string {
  return `<<secret ${digestOf(key + secret)}>>`;
}

/** An entry as it is stored, with a digest in place of each secret. */
export function concealSecrets(key: string, entry: unknown, secrets: Secrets | undefined): unknown {
  if (!secrets?.texts.length) return entry;
  const conceal = (text: string): string => secrets.replace(text, (secret) => markerOf(key, secret));
  return JSON.parse(JSON.stringify(entry), (_, item: unknown) => {
    if (typeof item === "string") return conceal(item);
    if (!isRecord(item)) return item;
    return Object.fromEntries(Object.entries(item).map(([name, member]) => [conceal(name), member]));
  });
}

/** The entry exactly as it was before it was stored, or undefined if this build lacks one of its secrets. */
export function revealSecrets(key: string, stored: unknown, secrets: Secrets | undefined): unknown {
  const json = JSON.stringify(stored) ?? "";
  const markers = json.match(MARKER);
  if (!markers) return stored;
  const known = new Map(
    secrets?.texts.map((text) => [markerOf(key, text), JSON.stringify(text).slice(1, -1)]),
  );
  if (!markers.every((marker) => known.has(marker))) return undefined;
  return JSON.parse(json.replace(MARKER, (marker) => known.get(marker) as string));
}
