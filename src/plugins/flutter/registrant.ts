import { join } from "node:path";
import type { Build } from "../../core/build.ts";
import { updateFiles } from "../../system/files/generated-files.ts";
import type { DartPlugin } from "./dart-plugins.ts";

/** The engine reads a constant of this library, by name, to learn where the registrant is. */
const REGISTRANT_HOOK = "package:flutter/src/dart_plugin_registrant.dart";
const REGISTRANT_DEFINE = "flutter.dart_plugin_registrant";

/** Writes the registrant for the target's system and has it compiled, if any plugin there has a Dart class. */
export async function addRegistrant(build: Build): Promise<void> {
  const { packages, project, target, options } = build;
  // A step, so that a build in which no pubspec changed parses none.
  const plugins = await build.step({
    name: "find plugins",
    quiet: true,
    supportsDryRun: true,
    inputs: { platform: target.os, app: project.name, packages: packages.all.map(({ name }) => name) },
    async run() {
      const { resolveDartPlugins } = await import("./dart-plugins.ts");
      for (const { root } of packages.all) build.track(join(root, "pubspec.yaml"));
      // A dry run before the first `pub get` has no packages to read.
      const dependencies = packages.file ? build.dependencies : [];
      return resolveDartPlugins(dependencies, target.os, (problem) =>
        build.report({ ...problem, severity: "warning" }),
      );
    },
  });
  if (plugins.length === 0) return;

  const path = join(project.root, ".dart_tool", "dart_build", target.os, "dart_plugin_registrant.dart");
  if (!options.dryRun) await updateFiles([[path, Buffer.from(registrantSource(plugins))]]);
  build.addSource(path);
  build.addSource(REGISTRANT_HOOK);
  build.defines[REGISTRANT_DEFINE] = build.sourceUri(path);
}

/** The library whose `_PluginRegistrant.register` the engine calls before `main`. One failure stops no other plugin. */
function registrantSource(plugins: readonly DartPlugin[]): string {
  const imports = plugins.map((plugin, index) => `import ${libraryUri(plugin)} as plugin${index};\n`);
  const calls = plugins.map(
    (plugin, index) => `    try {
      plugin${index}.${plugin.className}.registerWith();
    } catch (error) {
      print('The plugin ${plugin.package} failed to register and may not work: $error');
    }
`,
  );
  return `// Written by dart-build from the pubspecs of the app's plugins.

${imports.join("")}
@pragma('vm:entry-point')
class _PluginRegistrant {
  @pragma('vm:entry-point')
  static void register() {
${calls.join("")}  }
}
`;
}

/** A raw string, in which no character of a file name has a meaning once quotes are escaped as a URI. */
function libraryUri({ package: name, file }: DartPlugin): string {
  return `r"package:${name}/${file.split("/").map(encodeURIComponent).join("/")}"`;
}
