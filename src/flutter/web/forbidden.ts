/** A web kernel still holds constants that no code uses, so only the finished site shows whether a forbidden text ships. */
import { realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describeForbidden, findInFiles } from "../../plugins/transforms/hide-strings/forbid.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { Globs } from "../../system/files/globs.ts";
import { isFile } from "../../system/files/paths.ts";
import type { AppConfig } from "../app-config.ts";
import { restorableFiles, type Site } from "./site.ts";

/** Gives an error for each forbidden text in each file of the site, and deletes the files that Flutter put there. */
export function rejectForbidden(site: Site, { forbidden, options }: AppConfig): Diagnostic[] {
  if (forbidden.length === 0) return [];
  // CanvasKit is the same in every app, and no edit of the app could take a text out of it.
  const names = new Globs(site.folder, ["**", "!canvaskit"], { dot: true }).find();
  const findings = names.flatMap((name) => {
    const file = { path: join(site.folder, name) };
    const descriptions = forbidden.flatMap((texts) =>
      findInFiles(texts, [{ path: name, file }]).flatMap((found, index) =>
        found ? describeForbidden(texts, index, options) : [],
      ),
    );
    return descriptions.length > 0 ? { name, path: realpathSync(file.path), descriptions } : [];
  });
  if (findings.length === 0) return [];

  const restorable = restorableFiles(site)
    .filter(isFile)
    .map((path) => realpathSync(path));
  // A link that leads to such a file is the user's, and stays.
  for (const path of new Set(findings.map(({ path }) => path))) if (restorable.includes(path)) rmSync(path);
  return findings.flatMap(({ name, descriptions }) =>
    [...new Set(descriptions)].map((description) => ({
      code: "string-forbidden",
      severity: "error",
      message: `${description} is still in the site's ${name}.`,
      hint: hintFor(name),
    })),
  );
}

function hintFor(name: string): string {
  if (!name.startsWith("main.dart"))
    return 'Take it out of the assets, the folder "web" and the values of --web-define, or delete the file if it is left over.';
  const rest = name.includes(".part.")
    ? 'Flutter also ships the parts of earlier compiles, until "flutter clean".'
    : "A source map holds every name.";
  return `If no warning says where it was left, it is a name, or is outside "library". ${rest}`;
}
