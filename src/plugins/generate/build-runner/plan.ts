import { join } from "node:path";
import type { Build } from "../../../core/build.ts";
import type { Package } from "../../../dart/project/package-config.ts";
import { readYamlFile } from "../../../dart/project/yaml-file.ts";
import { visiblePackages } from "../../../dart/pub/graph.ts";
import { editableSources } from "../../../generators/dart-code.ts";
import type { Generator } from "../../../generators/generator.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import { literal, wayFrom } from "../../../system/files/globs.ts";
import { isFile, isInside } from "../../../system/files/paths.ts";
import type { BuildRunnerOptions } from "../index.ts";
import { BuildRunner } from "./tool.ts";

/** The folders that build_runner shows to builders, but for `example`, which is a package of its own. */
const FOLDERS = "{assets,benchmark,bin,integration_test,lib,test,tool,web}";

const ENV_FILES = "{.env,.env.*,*.env}";

/** Also what builders are known to read behind build_runner's back. */
const SETTINGS = ["pubspec.yaml", "{build,build.*,*.build}.yaml", "analysis_options.yaml", ENV_FILES];

/** What file managers, editors and other tools leave among the sources. */
const LITTER = ["!**/{.DS_Store,.*.sw?,.#*}", "!**/{.dart_tool,.git,.idea}/**"];

const USUAL_OUTPUTS = [".g.dart", ".freezed.dart"].map(endingIn);

/** The globs of one package of the workspace. */
interface Plan {
  readonly name: string;
  readonly usesBuildRunner: boolean;
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
}

type Member = Plan & Pick<Package, "root">;
type Options = Required<Omit<BuildRunnerOptions, "optional">>;

/**
 * One for each package that the app needs and that uses build_runner, dependencies first. With `--workspace`, or if only
 * the root of the workspace has build_runner, one for them all.
 */
export async function buildRunnerGenerators(build: Build, options: Options): Promise<Generator[]> {
  const { packages, project } = build;
  // A step, so that a build in which no pubspec and no build.yaml changed parses none.
  const plans = await build.step({
    name: "find builders",
    quiet: true,
    supportsDryRun: true,
    inputs: { app: project.name, packages: packages.all.map(({ name }) => name) },
    run: () => planMembers(build),
  });
  const members = plans.map(
    (plan): Member => ({ ...plan, root: packages.get(plan.name)?.root ?? project.root }),
  );
  const users = members.filter(({ usesBuildRunner }) => usesBuildRunner);
  if (users.length === 0) {
    throw new BuildError({
      code: "build-runner-missing",
      message: `The config lists "build-runner", and ${project.name} does not depend on build_runner.`,
      hint: 'Run "dart pub add dev:build_runner", or take the plugin out of the config.',
      location: project.pubspec && { file: project.pubspec.file },
    });
  }

  const isOnlyAtRoot = users.every(({ root }) => root === project.workspaceRoot && root !== project.root);
  if (isOnlyAtRoot || options.args.includes("--workspace")) {
    const args = [...options.args.filter((arg) => arg !== "--workspace"), "--workspace"];
    return [generatorFor(build, "build_runner", project.workspaceRoot, members, { ...options, args })];
  }
  const needed = build.isTest ? visiblePackages(packages, project.name) : packages.closureOf(project.name);
  const depth = ({ name }: Member): number =>
    name === project.name ? Infinity : packages.closureOf(name).length;
  return (
    users
      .filter(({ name }) => name === project.name || needed.some((each) => each.name === name))
      // A package needs more packages than any of its dependencies does.
      .sort((a, b) => depth(a) - depth(b))
      .map((member) => {
        const name = member.name === project.name ? "build_runner" : `build_runner ${member.name}`;
        return generatorFor(build, name, member.root, [member], options);
      })
  );
}

function generatorFor(
  build: Build,
  name: string,
  cwd: string,
  members: readonly Member[],
  options: Options,
): Generator {
  const { packages } = build;
  const globs = (pick: (member: Member) => readonly string[]): string[] =>
    members.flatMap((member) => {
      const prefix = member.root === cwd ? "" : `${literal(wayFrom(cwd, member.root))}/`;
      return pick(member).map((glob) => glob.replace(/^!?/, (not) => not + prefix));
    });
  // Builders can read a dependency's code, or be made of it.
  const dependencies = new Set(members.flatMap((member) => visiblePackages(packages, member.name)));
  const others = [...dependencies].filter((each) => !members.some((member) => member.name === each.name));
  const tool = new BuildRunner(build, cwd, [...dependencies], options);
  return {
    plugin: "build-runner",
    name,
    cwd,
    // Releases before 2.7 would ask about files that came from the cache. Later ones ignore the flag.
    command: ["dart", "run", "build_runner", "build", "--delete-conflicting-outputs", ...options.args],
    env: options.env,
    passEnv: options.passEnv,
    inputs: [
      ...globs(({ inputs }) => [...inputs, ...options.inputs, ...LITTER]),
      ...editableSources(packages, others),
    ],
    outputs: globs(({ outputs }) => [...outputs, ...options.outputs]),
    incremental: true,
    unnoticed: globs(() => [ENV_FILES, `${FOLDERS}/**/${ENV_FILES}`, ...options.inputs]),
    forget: () => tool.forget(),
    tool,
    deferToOthers: (step, inputs) => tool.deferToOthers(step, inputs),
  };
}

function planMembers(build: Build): Plan[] {
  const { packages, project } = build;
  // A dry run before the first `pub get` has no packages to read.
  if (!packages.file)
    return [{ name: project.name, usesBuildRunner: true, inputs: [], outputs: USUAL_OUTPUTS }];
  const documents = new Map<string, unknown>();
  const read = (root: string, name: string): unknown => {
    const file = join(root, name);
    build.track(file);
    if (!documents.has(file)) documents.set(file, isFile(file) ? readYamlFile(file).value : undefined);
    return documents.get(file);
  };

  const isMember = ({ root }: Package): boolean =>
    root === project.workspaceRoot ||
    (isInside(project.workspaceRoot, root) && at(read(root, "pubspec.yaml"), "resolution") === "workspace");
  return packages.all.filter(isMember).map(({ name, root }) => {
    const pubspec = read(root, "pubspec.yaml");
    const usesBuildRunner = ["dependencies", "dev_dependencies"].some(
      (key) => "build_runner" in Object(at(pubspec, key)),
    );
    // Under `--workspace`, the root's builders can apply to every member.
    const builders = usesBuildRunner ? visiblePackages(packages, name) : packages.all;
    const declared = builders.flatMap((each) => builderOutputs(read(each.root, "build.yaml")));
    const targets = valuesOf(at(read(root, "build.yaml"), "targets"));
    const moved = targets
      .flatMap((target) => valuesOf(at(target, "builders")))
      .flatMap((builder) => outputGlobs(at(builder, "options", "build_extensions")));
    return {
      name,
      usesBuildRunner,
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
      // One such as `doc/{{}}.md` moves its outputs out of the usual folders.
      const [, folder, extension] = /^((?:[^/{]+\/)+).*\{\{.*\}\}[^/]*?(\.[\w.]+)$/.exec(output) ?? [];
      if (
        input.startsWith("^") &&
        folder &&
        !FOLDERS.slice(1, -1)
          .split(",")
          .includes(folder.split("/")[0] ?? "")
      )
        return `${literal(folder)}**/*${extension}`;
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
