import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { packageConfigPath, readPackageConfig } from "../src/dart/project/package-config.ts";
import { findProject } from "../src/dart/project/project.ts";
import { isFile, posixRelative } from "../src/system/files/paths.ts";
import { readText } from "../src/system/files/text.ts";

/**
 * The benchmark edits sources, so it works on a copy of the user's project (a folder, or its entry point).
 * The copy's dependencies stay where `dart pub get` last found them.
 */
export function projectCopier(path: string) {
  const project = isFile(path) ? findProject(".", resolve(path)) : findProject(resolve(path));
  const packages = readPackageConfig(packageConfigPath(project));
  if (!packages.file) throw new Error(`Run "dart pub get" in ${project.root} first.`);
  const overrides = packages.all
    .filter(({ root }) => root !== project.root)
    .map(({ name, root }) => [name, { path: root }]);

  return (dir: string) => {
    const root = join(dir, project.name);
    cpSync(project.root, root, {
      recursive: true,
      filter: (file) => ![".git", ".dart_tool"].includes(basename(file)),
    });
    rmSync(join(root, "build"), { recursive: true, force: true });
    writeFileSync(
      join(root, "pubspec.yaml"),
      readText(join(root, "pubspec.yaml")).replace(/^resolution:.*$/m, ""),
    );
    writeFileSync(
      join(root, "pubspec_overrides.yaml"),
      JSON.stringify({ dependency_overrides: Object.fromEntries(overrides) }),
    );

    // The edits go to a library of their own, which the entry point imports.
    const entry = join(root, posixRelative(project.root, project.entry));
    const library = {
      uri: `package:${project.name}/benchmark_edit.dart`,
      path: join(root, "lib/benchmark_edit.dart"),
    };
    mkdirSync(join(root, "lib"), { recursive: true });
    writeFileSync(library.path, "");
    writeFileSync(
      entry,
      readText(entry).replace(/^(?=import |(?:void|Future\S*) main)/m, `import '${library.uri}';\n`),
    );
    return { root, entry, library };
  };
}
