import { join } from "node:path";
import type { Build } from "../../core/build.ts";
import type { Package } from "../../dart/project/package-config.ts";
import { readYamlFile } from "../../dart/project/yaml-file.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { literal } from "../../system/files/globs.ts";
import { status } from "../../system/files/status.ts";
import { editableSources } from "./command.ts";
import type { Recipe } from "./generator.ts";
import type { BuildRunnerOptions } from "./index.ts";

/** The folders that build_runner shows to builders, but for `example`, which is a package of its own. */
const FOLDERS = "{assets,benchmark,bin,integration_test,lib,test,tool,web}";

/** Also what builders are known to read behind build_runner's back. */
const SETTINGS = [
  "pubspec.yaml",
  "{build,build.*,*.build}.yaml",
  "analysis_options.yaml",
  "{.env,.env.*,*.env}",
];

const USUAL_OUTPUTS = [".g.dart", ".freezed.dart"].map(endingIn);

/** The globs of one package in which build_runner runs. */
interface Plan {
  readonly name: string;
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
}

/** One for the app, after one for each member of its workspace that it needs and that uses build_runner too. */
export async function buildRunnerRecipes(
  build: Build,
  extra: Required<Omit<BuildRunnerOptions, "optional">>,
): Promise<Recipe[]> {
  const { packages, project } = build;
  // A step, so that a build in which no pubspec and no build.yaml changed parses none.
  const plans = await build.step({
    name: "find builders",
    quiet: true,
    supportsDryRun: true,
    inputs: { app: project.name, packages: packages.all.map(({ name }) => name) },
    run: () => planPackages(build),
  });
  return plans.map(({ name, inputs, outputs }) => ({
    name: name === project.name ? "build_runner" : `build_runner ${name}`,
    cwd: packages.get(name)?.root ?? project.root,
    // Releases before 2.7 would ask about files that came from the cache. Later ones ignore the flag.
    command: ["dart", "run", "build_runner", "build", "--delete-conflicting-outputs", ...extra.args],
    env: {},
    inputs: [...inputs, ...extra.inputs, ...editableSources(build, visibleTo(build, name))],
    outputs: [...outputs, ...extra.outputs],
    incremental: true,
    guessed: true,
  }));
}

/** The packages whose code a builder can read or be made of: the dependencies, and those that are only for development. */
function visibleTo({ packages, project }: Build, name: string): Package[] {
  const own = new Set(packages.closureOf(name));
  const shipped = new Set(packages.closureOf(project.name));
  return packages.all.filter((each) => each.name !== name && (own.has(each) || !shipped.has(each)));
}

function planPackages(build: Build): Plan[] {
  const { packages, project } = build;
  // A dry run before the first `pub get` has no packages to read.
  if (!packages.file) return [{ name: project.name, inputs: [], outputs: USUAL_OUTPUTS }];
  const read = (root: string, name: string): unknown => {
    build.track(join(root, name));
    return status(join(root, name))?.isFile() ? readYamlFile(join(root, name)).value : undefined;
  };

  const users = packages
    .closureOf(project.name)
    .map(({ name, root }) => ({ name, root, pubspec: read(root, "pubspec.yaml") }))
    .filter(({ name, root, pubspec }) => {
      const isMember =
        root.startsWith(join(project.workspaceRoot, "/")) && at(pubspec, "resolution") === "workspace";
      const declared = { ...Object(at(pubspec, "dependencies")), ...Object(at(pubspec, "dev_dependencies")) };
      return (name === project.name || isMember) && "build_runner" in declared;
    })
    // A package needs more packages than any of its dependencies does.
    .sort((a, b) => packages.closureOf(a.name).length - packages.closureOf(b.name).length);
  if (users.length === 0) {
    throw new BuildError({
      code: "build-runner-missing",
      message: `The config lists "build-runner", and ${project.name} does not depend on build_runner.`,
      hint: 'Run "dart pub add dev:build_runner", or take the plugin out of the config.',
      location: project.pubspec && { file: project.pubspec.file },
    });
  }

  const declared = packages.all.flatMap(({ root }) => builderOutputs(read(root, "build.yaml")));
  return users.map(({ name, root, pubspec }) => {
    const targets = valuesOf(at(read(root, "build.yaml"), "targets"));
    const moved = targets
      .flatMap((target) => valuesOf(at(target, "builders")))
      .flatMap((builder) => outputGlobs(at(builder, "options", "build_extensions")));
    return {
      name,
      inputs: [`${FOLDERS}/**`, ...SETTINGS, ...targets.flatMap(targetSources), ...flutterAssets(pubspec)],
      outputs: [...new Set([...USUAL_OUTPUTS, ...declared, ...moved])].sort(),
    };
  });
}

/** What the builders of one `build.yaml` write among the sources. The others write to build_runner's own cache. */
function builderOutputs(config: unknown): string[] {
  return valuesOf(at(config, "builders"))
    .filter((builder) => at(builder, "build_to") === "source")
    .flatMap((builder) => outputGlobs(at(builder, "build_extensions")));
}

/** `build_extensions` maps the end of an input's path to the ends of its outputs' paths. */
function outputGlobs(extensions: unknown): string[] {
  return Object.entries(Object(extensions)).flatMap(([input, outputs]) =>
    textsOf(outputs).flatMap((output) => {
      // A builder of the whole package names its files, or else only their ends.
      const isWholePath = /^[$^]/.test(input) && !/^\.|\{\{/.test(output);
      if (isWholePath) return literal(input === "$lib$" ? `lib/${output}` : output);
      // An end as plain as `.dart` would take every source for an output.
      const end = /\.\w+\.\w+$/.exec(output)?.[0];
      return end ? endingIn(end) : [];
    }),
  );
}

function endingIn(end: string): string {
  return `${FOLDERS}/**/*${end}`;
}

function targetSources(target: unknown): string[] {
  const sources = at(target, "sources");
  return textsOf(at(sources, "include") ?? sources)
    .filter((glob) => !glob.includes("$"))
    .map((glob) => glob.replace(/\*\*(?=[^/])/g, "**/*"));
}

/** Builders such as flutter_gen name the app's assets, wherever they are. */
function flutterAssets(pubspec: unknown): string[] {
  return valuesOf(at(pubspec, "flutter", "assets"))
    .flatMap((entry) => textsOf(at(entry, "path") ?? entry))
    .map((path) => (path.endsWith("/") ? `${literal(path)}*` : literal(path)));
}

/** build_runner checks these files itself, so a value of the wrong shape is only passed over. */
function at(value: unknown, ...keys: readonly string[]): unknown {
  return keys.reduce((parent, key) => Object(parent)[key], value);
}

function valuesOf(value: unknown): unknown[] {
  return typeof value === "object" && value !== null ? Object.values(value) : [];
}

function textsOf(value: unknown): string[] {
  return [value].flat().filter((item): item is string => typeof item === "string" && item !== "");
}
