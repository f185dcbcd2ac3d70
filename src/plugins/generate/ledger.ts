import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import type { Project } from "../../dart/project/project.ts";

const Entry = z.object({
  digest: z.string(),
  /** It came from the cache, so a generator that keeps state of its own does not know that it is there. */
  restored: z.boolean(),
});
const Stored = z.object({ version: z.literal(1), files: z.array(z.tuple([z.string(), Entry])) });

export type Entries = Map<string, z.infer<typeof Entry>>;

/**
 * The files that one generator made in this checkout. Only these are ever deleted, and only while they are
 * unchanged: a glob such as `*.g.dart` also matches files that a person or another tool wrote.
 */
export class Ledger {
  readonly file: string;

  constructor(project: Project, identity: string) {
    const name = createHash("sha256").update(identity).digest("hex").slice(0, 16);
    this.file = join(project.root, ".dart_tool", "dart_build", "generate", `${name}.json`);
  }

  read(): Entries {
    try {
      return new Map(Stored.parse(JSON.parse(readFileSync(this.file, "utf8"))).files);
    } catch {
      // Without a ledger, nothing is deleted.
      return new Map();
    }
  }

  write(entries: Entries): void {
    mkdirSync(dirname(this.file), { recursive: true });
    writeFileSync(this.file, JSON.stringify({ version: 1, files: [...entries] }));
  }
}
