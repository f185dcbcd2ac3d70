import { readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import * as z from "zod/mini";
import type { Build } from "../core/build.ts";
import { type Package, PackageConfig, readPackageConfig } from "../dart/project/package-config.ts";
import { pinnedVersion, visiblePackages } from "../dart/pub/graph.ts";
import { depfileInputs } from "../system/files/depfile.ts";
import { literal, wayFrom } from "../system/files/globs.ts";
import { findUp, isFile, isInside } from "../system/files/paths.ts";

/** The code behind a `dart` or `flutter` command. */
export interface DartCode {
  /** The version of each package that it could import, and that cannot be edited. */
  readonly versions: Readonly<Record<string, string>>;
  /** Globs for the rest. */
  readonly globs: readonly string[];
  readonly isUnknown: boolean;
}

const PACKAGE_CONFIG = ".dart_tool/package_config.json";
/** Thrown, so that the step is not cached. */
const NOT_COMPILED = new Error("The script does not compile.");

/** The packages that `dart run` would use in this folder. */
export function packagesAt({ packages, project }: Build, cwd: string): PackageConfig {
  const root = findUp("pubspec.yaml", cwd);
  if (root === undefined || root === project.root) return packages;
  const file = join(findUp(PACKAGE_CONFIG, root) ?? root, PACKAGE_CONFIG);
  const found = file === packages.file ? packages : readPackageConfig(file);
  return found.all.some((each) => each.root === root) ? found : new PackageConfig(undefined, []);
}

/** @param args The arguments of `dart` or `flutter`. */
export async function findDartCode(build: Build, cwd: string, args: readonly string[]): Promise<DartCode> {
  const packages = packagesAt(build, cwd);
  const root = findUp("pubspec.yaml", cwd);
  const own = packages.all.find((each) => each.root === root);
  const visible = own ? visiblePackages(packages, own.name) : packages.all;
  const pinned = (each: Package): string | undefined => pinnedVersion(packages, each);
  const versions = Object.fromEntries(
    visible.map((each) => [each.name, pinned(each) ?? each.languageVersion ?? ""]),
  );

  const words = args.filter((arg) => !arg.startsWith("-"));
  const runAt = words[0] === "pub" ? 1 : 0;
  const isRun = words[runAt] === "run";
  const subject = (isRun ? words[runAt + 1] : words[0]) ?? "";
  const isScript = isFile(resolve(cwd, subject));
  // A command of the SDK's own, such as `dart format`, runs no other code. Nothing records what `pub global` has
  // installed, or which files `test` picks.
  if (!isRun && !isScript)
    return { versions, globs: [], isUnknown: words[1] === "global" || subject === "test" };

  const [name, executable] = subject.split(":");
  const owner = isScript ? undefined : name ? packages.get(name) : own;
  const script = owner ? join(owner.root, "bin", `${executable ?? owner.name}.dart`) : resolve(cwd, subject);
  // A package may read its own files, such as templates.
  const ofPackage = owner && owner !== own ? editableSources(packages, packages.closureOf(owner.name)) : [];
  if (owner && pinned(owner)) return { versions, globs: ofPackage, isUnknown: false };
  if (isScript && /\.(dill|snapshot|jit)$/.test(script)) return { versions, globs: [], isUnknown: false };

  build.track(script);
  const flags = args.slice(0, Math.max(0, args.indexOf(subject)));
  const imports = isFile(script)
    ? await findImports(build, { cwd, script, flags, packages, versions })
    : undefined;
  return { versions, globs: [...ofPackage, ...(imports ?? []).map(literal)], isUnknown: !imports };
}

/** Globs for those of these packages that can change while their version stays the same. */
export function editableSources(config: PackageConfig, packages: readonly Package[]): string[] {
  return packages
    .filter((each) => !pinnedVersion(config, each))
    .flatMap(({ root, lib }) => [lib, join(root, "bin"), join(root, "build.yaml")].map(literal));
}

interface Script extends Pick<DartCode, "versions"> {
  readonly cwd: string;
  readonly script: string;
  /** The VM's own. */
  readonly flags: readonly string[];
  readonly packages: PackageConfig;
}

/** The editable files of a script, from `cwd`, as the compiler lists them. Undefined if it does not compile. */
async function findImports(
  build: Build,
  { cwd, script, flags, packages, versions }: Script,
): Promise<string[] | undefined> {
  const { dart } = build.sdks;
  const given = flags.find((flag) => flag.startsWith("--packages="))?.slice("--packages=".length);
  const config = given === undefined ? packages.file : resolve(cwd, given);
  const options = flags.filter((flag) => /^(-D|--define=|--enable-experiment=)/.test(flag));
  const pinnedRoots = packages.all.filter((each) => pinnedVersion(packages, each)).map(({ root }) => root);
  const editable = packages.all.filter(({ name, root }) => name in versions && !pinnedRoots.includes(root));
  try {
    return await build.step({
      name: `find the imports of ${basename(script)}`,
      quiet: true,
      schema: z.array(z.string()),
      inputs: {
        script: [wayFrom(build.project.root, cwd), wayFrom(cwd, script), build.file(script)],
        sdk: await build.dartVersion(),
        packages: [versions, editable.map(({ lib }) => wayFrom(cwd, lib))],
        options,
      },
      async run(step) {
        const depfile = step.path("script.d");
        const { exitCode, stdout, stderr } = await step.exec({
          ...dart.genKernel,
          tool: "find_imports",
          args: [
            `--platform=${dart.platform(false)}`,
            "--no-link-platform",
            "--no-embed-sources",
            ...(config ? [`--packages=${config}`] : []),
            ...options,
            `--depfile=${depfile}`,
            `--output=${step.path("script.dill")}`,
            script,
          ],
          cwd,
          allowFailure: true,
        });
        const paths = exitCode === 0 ? depfileInputs(readFileSync(depfile, "utf8")) : undefined;
        if (!paths) {
          // So that a watch sees the correction.
          for (const [, path = ""] of (stdout + stderr).matchAll(/^(.+\.dart):\d+:\d+: /gm))
            build.track(resolve(cwd, path));
          throw NOT_COMPILED;
        }
        const sources = paths
          .map((path) => resolve(cwd, path))
          .filter((path) => path !== packages.file && !pinnedRoots.some((root) => isInside(root, path)));
        step.discovered(sources);
        return sources.map((path) => wayFrom(cwd, path));
      },
    });
  } catch (error) {
    // The generator itself will say what is wrong.
    if (error === NOT_COMPILED) return undefined;
    throw error;
  }
}
