import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { built, cliJson } from "../support/cli.ts";
import { type Tree, tempDir, writeTree } from "../support/files.ts";
import { flutterSdk } from "../support/flutter-sdk.ts";

export interface PackageSpec {
  /** Names of the other packages, or "flutter". */
  needs?: string[];
  devNeeds?: string[];
  flutter?: unknown;
  environment?: Record<string, string>;
  /** A list stands for files that hold their own path. */
  files?: Tree | string[];
}

export function pubspecOf(name: string, { needs = [], devNeeds = [], flutter, environment }: PackageSpec) {
  const section = (names: string[]) =>
    Object.fromEntries(
      names.map((each) => [each, each === "flutter" ? { sdk: each } : { path: `../${each}` }]),
    );
  return stringify({
    name,
    environment: { sdk: "^3.9.0", ...environment },
    dependencies: section(needs),
    dev_dependencies: section(devNeeds),
    flutter,
  });
}

/** Packages side by side that depend on each other by path. Returns the folder of the one called "app". */
export function appWith(packages: { app: PackageSpec } & Record<string, PackageSpec>) {
  const root = tempDir();
  for (const [name, spec] of Object.entries(packages)) {
    const { files = {} } = spec;
    const tree = Array.isArray(files)
      ? Object.fromEntries(files.map((path) => [path, `${name}/${path}`]))
      : files;
    writeTree(join(root, name), { "pubspec.yaml": pubspecOf(name, spec), ...tree });
  }
  return join(root, "app");
}

export const MAIN = { "lib/main.dart": "void main() {}\n" };

/** An app with a Flutter SDK of its own, to build with the real CLI. */
export function flutterApp(packages: Parameters<typeof appWith>[0], flutter = flutterSdk()) {
  const root = appWith(packages);
  const env: Record<string, string | undefined> = { FLUTTER_ROOT: flutter.root };
  let folder = "";
  const bytes = (path: string) => readFileSync(join(folder, path));
  return {
    root,
    flutter,
    env,
    attempt: (args: string[]) => cliJson(root, [...args, "--offline"], { env }),
    async build(args: string[]) {
      const report = await built(root, [...args, "--offline"], { env });
      folder = join(root, "build", args[0], "linux-x64/flutter_assets");
      // The test SDK has no engine, which the load checks remark on.
      return { ...report, diagnostics: report.diagnostics.filter(({ code }) => code !== "load-unchecked") };
    },
    /** These three read `flutter_assets` of the latest build for linux-x64. */
    assets: (prefix = "") =>
      (readdirSync(folder, { recursive: true }) as string[])
        .filter((path) => path.startsWith(prefix) && statSync(join(folder, path)).isFile())
        .sort(),
    bytes,
    text: (path: string) => bytes(path).toString(),
  };
}
