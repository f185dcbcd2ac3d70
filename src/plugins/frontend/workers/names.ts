import { dirname, join, resolve } from "node:path";
import type { Build } from "../../../core/build.ts";
import { DIRECTIVE } from "../../../dart/project/directives.ts";
import { Globs, literal } from "../../../system/files/globs.ts";
import { findUp, isFile, posixRelative } from "../../../system/files/paths.ts";
import { readText } from "../../../system/files/text.ts";

/** The files with a `main` that a string can stand for. A relative name may count from any of the `folders`. */
export function workersNamed(name: string, folders: readonly string[], build: Build): string[] {
  // What is computed before the first slash is a folder, such as the script's own.
  const [, owner, path = ""] = /^(?:package:(\w+)\/|\*\/)?(.*)$/s.exec(name) ?? [];
  // A name that is wholly computed would take in every program beside the entry point, unless it is in a folder of its own.
  if (!path.endsWith(".dart") || /^([.*]*\/|bin\/)*\*+\.dart$/.test(path)) return [];
  if (owner && path.includes("../")) return [];
  const bases = owner ? [build.packages.get(owner)?.lib ?? []].flat() : folders;
  const glob = path.split(/\*+/).map(literal).join("*");
  const track = (each: string): void => build.track(each);
  return bases
    .flatMap((base) =>
      path.includes("*")
        ? new Globs(base, [glob]).find({ track }).map((file) => join(base, file))
        : resolve(base, path),
    )
    .filter((file) => isSource(file, build) && hasMain(file, build));
}

/** Not a script that the program writes for itself, nor one of a package with other dependencies. */
function isSource(path: string, { project, packages }: Build): boolean {
  const root = findUp("pubspec.yaml", dirname(path)) ?? project.root;
  const isKnown = root === project.root || packages.all.some((each) => each.root === root);
  return isKnown && !/^build\/|(^|\/)\.[^./]/.test(posixRelative(root, path));
}

function hasMain(path: string, build: Build, seen = new Set<string>()): boolean {
  build.track(path);
  if (seen.has(path) || !isFile(path)) return false;
  seen.add(path);
  const text = readText(path).replace(/^\s*\/\/.*/gm, "");
  if (/^part\s+of\b/m.test(text)) return false;
  if (/(?<![.\w])main\s*\(/.test(text)) return true;
  return [...text.matchAll(DIRECTIVE)].some(
    ([directive, uri = ""]) =>
      directive.startsWith("export") &&
      hasMain(build.packages.toPath(uri) ?? resolve(dirname(path), uri), build, seen),
  );
}
