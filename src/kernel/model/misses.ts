/** Finds the names and patterns of a transform that match nothing, so that none fails in silence. */
import { BuildError, type Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { suggest } from "../../system/diagnostics/suggest.ts";
import type { Library } from "./library.ts";
import type { Program } from "./program.ts";

/** A name or pattern that matches nothing. */
export interface Miss {
  readonly message: string;
  readonly hint: string;
  /** The default is `warning`. An error is thrown at once. */
  readonly severity?: "warning" | "error";
}

/**
 * What it means if a path names nothing:
 * - `expected`: it is a mistake, which the transform has no way to notice.
 * - `probed`: the transform gets undefined, so it is taken for a mistake only if a similar name exists.
 * - `derived`: it is no mistake.
 */
export type Need = "expected" | "probed" | "derived";

const URGENCY: readonly Need[] = ["derived", "probed", "expected"];

/** What a transform, or its work on one library, has looked up in the program. */
export class Lookups {
  readonly paths = new Map<string, Need>();
  /** By message. */
  readonly misses = new Map<string, Miss>();

  add(path: string, need: Need): void {
    const known = this.paths.get(path);
    if (known === need) return;
    if (!known || URGENCY.indexOf(need) > URGENCY.indexOf(known)) this.paths.set(path, need);
  }

  /** Call this when the transform is over, since it may have added what it first looked for. */
  warnings(program: Program): Diagnostic[] {
    const unknown = [...this.paths].flatMap(([path, need]) => {
      if (need === "derived" || program.index.findAsCaller(path)) return [];
      const { hint = "" } = program.index.notFound(path, "declaration").diagnostic;
      const isMistake = need === "expected" || hint.startsWith("Did you mean");
      return isMistake ? [{ message: `${path} names nothing in the program.`, hint }] : [];
    });
    return [...this.misses.values(), ...unknown].map((miss) => ({ ...problemOf(miss), severity: "warning" }));
  }
}

function problemOf({ message, hint }: Miss): Omit<Diagnostic, "severity"> {
  return { code: "transform-no-match", message, hint: `${hint} To allow it, set "optional: true".` };
}

export const missError = (miss: Miss): BuildError => new BuildError(problemOf(miss));

export function libraryHint(glob: string, libraries: readonly Library[]): string {
  if (glob.startsWith("dart:"))
    return "The platform's libraries cannot be edited. replace-calls changes the calls to them.";
  const isPath = !glob.includes(":");
  const known = libraries.map(({ uri, path }) =>
    isPath || !uri.startsWith("package:") ? (path ?? uri) : uri,
  );
  const globs = glob.includes("*") ? known.map((name) => name.replace(/\/.*/, "/**")) : known;
  return `No library that the app imports matches. ${suggest(glob, new Set(globs))}`;
}
