import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../constants.ts";
import type { Surface } from "./surface.ts";

/** The exports that are not deprecated, and that no page names in backticks. An example alone does not count. */
export function undocumented({ exports }: Surface): string[] {
  const docs = join(root, "docs");
  const prose = readdirSync(docs, { recursive: true, encoding: "utf8" })
    .filter((page) => page.endsWith(".md"))
    .map((page) => readFileSync(join(docs, page), "utf8").replace(/^```.*?^```/gms, ""))
    .join("\n");
  const named = new Set(prose.match(/`[^`]+`/g)?.flatMap((code) => code.match(/\w+/g) ?? []));
  return Object.entries(exports).flatMap(([entry, names]) =>
    Object.entries(names).flatMap(([name, { deprecated }]) =>
      deprecated || named.has(name) ? [] : `${entry}: ${name}`,
    ),
  );
}
