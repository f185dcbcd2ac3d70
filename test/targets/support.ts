import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa, execaSync } from "execa";
import which from "which";
import { dartProject, pubspec, testEnv } from "../support/cli.ts";
import type { Tree } from "../support/files.ts";
import type { TestFlutterSdk } from "../support/flutter-sdk.ts";

const MAIN = `import 'dart:io';

import 'package:flutter/widgets.dart';

void main(List<String> args) {
  if (args.contains('throw')) fail();
  print('release=$kReleaseMode profile=$kProfileMode \${const Color(255)} \${const String.fromEnvironment('GREETING')}');
  if (Platform.isIOS) print('only on an iPhone');
  if (Platform.isAndroid) print('only on Android');
}

@pragma('vm:never-inline')
void fail() => throw StateError('asked to');
`;

export const FLUTTER_PUBSPEC = pubspec("app", "dependencies:\n  flutter:\n    sdk: flutter\n");

export function flutterApp(files: Tree = {}) {
  return dartProject({
    "pubspec.yaml": `${FLUTTER_PUBSPEC}flutter:\n  assets:\n    - assets/note.txt\n`,
    "assets/note.txt": "a note",
    "lib/main.dart": MAIN,
    ...files,
  });
}

/** Runs `flutter pub get`, as Flutter has before Xcode or Gradle starts. */
export function fetched(app: string, flutter: TestFlutterSdk) {
  execaSync(join(flutter.root, "bin/flutter"), ["pub", "get"], { cwd: app, env: testEnv });
  return app;
}

export const plainPackage = (files: Tree = {}) =>
  dartProject({ "bin/main.dart": "void main() => print('plain');\n", ...files });

/** As on a Mac with Xcode, or, without, as on Linux. */
export function on(flutter: TestFlutterSdk, { xcode = true } = {}) {
  return { env: { FLUTTER_ROOT: flutter.root, ...(xcode && { PATH: flutter.pathWithXcode }) } };
}

export const targetFlags = (...names: string[]) => names.flatMap((name) => ["--target", name]);

/** The paths in an output folder's manifest, but for the assets. */
export function shipped(directory: string): string[] {
  const { files } = JSON.parse(readFileSync(join(directory, "manifest.json"), "utf8"));
  return files.map(({ path }) => path).filter((path) => !path.includes("flutter_assets/"));
}

/** A command's arguments with each scratch path cut down to its name inside the step's folder. */
export const withoutScratch = (args: string[]) =>
  args.map((arg) => arg.replace(/\/[^=]*\/dart-build-(?!test-)[^/]+\/[^/]+\//, ""));

/** The output of one of LLVM's tools. Debian installs some only under a name that ends in the version. */
export async function llvm(tool: string, ...args: string[]) {
  const program =
    which.sync(tool, { nothrow: true }) ??
    readdirSync("/usr/bin").find((name) => name.startsWith(`${tool}-`));
  return (await execa(program ?? tool, args)).stdout;
}

export const codes = (report): string[] =>
  report.diagnostics.filter(({ severity }) => severity !== "info").map(({ code }) => code);
