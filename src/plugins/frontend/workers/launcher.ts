import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Build } from "../../../core/build.ts";
import { encodeUriPath } from "../../../dart/project/package-config.ts";
import type { Program } from "../../../kernel/index.ts";
import { digestOf } from "../../../system/digest.ts";
import { updateFiles } from "../../../system/files/generated-files.ts";
import { posixRelative } from "../../../system/files/paths.ts";
import { LAUNCHER_FILE, SPAWN_URI } from "./spawners.ts";

/** Adds a library that imports the workers, and a transform that sends each `Isolate.spawnUri` there. */
export async function addLauncher(build: Build, workers: readonly string[]): Promise<void> {
  build.lateSource = undefined;
  const folder = join(build.project.root, ".dart_tool", "dart_build");
  const source = launcherSource(workers, folder, build);
  const name = `workers_${digestOf(source).slice(0, 12)}.dart`;
  const path = join(folder, name);
  if (!build.options.dryRun) await updateFiles([[path, Buffer.from(source)]]);
  build.wrote(path);
  build.lateSource = {
    path,
    transform: {
      plugin: "frontend",
      rule: "Isolate.spawnUri starts the project's workers from this program",
      cacheKey: name,
      perLibrary: true,
      run: async (program) => redirectCalls(program, `.dart_tool/dart_build/${name}#spawnUri`),
    },
  };
}

function redirectCalls(program: Program, launcher: string): void {
  const target = program.procedure(launcher).reference;
  program.eachMember("**", (member) => {
    const source = program.source(member.fileUri)?.bytes as Buffer | undefined;
    if (!source?.includes(".spawnUri") || LAUNCHER_FILE.test(member.fileUri)) return;
    member.transform({
      StaticInvocation: (call) => (call.target.is(SPAWN_URI) ? { ...call, target } : undefined),
      StaticTearOffConstant: (tearOff) => (tearOff.target.is(SPAWN_URI) ? { ...tearOff, target } : undefined),
    });
  });
}

/** A URI has no double quote, line break or backslash, so a raw string holds it as it is. */
const literal = (uri: string): string => `r"${uri}"`;

/** It has the language version of the user's package, so it uses no syntax newer than null safety. */
function launcherSource(workers: readonly string[], folder: string, build: Build): string {
  const { project, packages, mode, transforms, precompiled } = build;
  const from = (base: string, path: string): string => encodeUriPath(`./${posixRelative(base, path)}`);
  const packageUri = (path: string): string[] =>
    [packages.toUri(path)].filter((uri) => uri.startsWith("package:"));
  // Only a debug build may hold this machine's paths.
  const realUri = (path: string): string[] => (mode === "debug" ? [pathToFileURL(path).href] : []);

  const imports = workers.map(
    (path, index) => `import ${literal(packageUri(path)[0] ?? from(folder, path))} as worker${index};\n`,
  );
  const entries = workers.map((path, index) => {
    const uris = [from(dirname(project.entry), path), ...packageUri(path), ...realUri(path)].map(literal);
    return `  _Worker(worker${index}.main, [${uris.join(", ")}]),\n`;
  });
  const ownCode = [`package:${project.name}/`, "./", ...realUri(join(project.root, "/"))];
  const guarded = transforms.length > 0 && !precompiled ? ownCode : [];
  const [realEntry] = realUri(project.entry);

  return `// Written by dart-build, so that Isolate.spawnUri starts the project's workers with its defines and transforms.

import 'dart:io' show Platform;
import 'dart:isolate';

${imports.join("")}
const _workers = <_Worker>[
${entries.join("")}];

/// The VM would compile a Dart file under these without the transforms.
const _guarded = <String>[${guarded.map(literal).join(", ")}];

/// What a relative URI counts from: the program, or this isolate's worker.
Uri _root = Platform.script;

/// The same for a file that is not a worker. A release looks beside itself, as its sources may be anywhere.
final Uri _fallback = ${realEntry ? `Uri.parse(${literal(realEntry)})` : "Platform.script"};

class _Worker {
  const _Worker(this.main, this.uris);

  final Function main;
  final List<String> uris;

  bool isAt(Uri uri) => uris.any((each) => Platform.script.resolve(each) == uri);
}

void _start(List<Object?> request) {
  final worker = _workers[request[0] as int];
  final args = request[1] as List<String>;
  final main = worker.main;
  _root = Platform.script.resolve(worker.uris.first);
  if (main is Function(Never, Never)) {
    (main as dynamic)(args, request[2]);
  } else if (main is Function(Never)) {
    (main as dynamic)(args);
  } else {
    main();
  }
}

Future<Isolate> spawnUri(
  Uri uri,
  List<String> args,
  dynamic message, {
  bool paused = false,
  SendPort? onExit,
  SendPort? onError,
  bool errorsAreFatal = true,
  bool? checked,
  Map<String, String>? environment,
  Uri? packageRoot,
  Uri? packageConfig,
  bool automaticPackageResolution = false,
  String? debugName,
}) async {
  final resolved = _root.resolveUri(uri);
  final index = _workers.indexWhere((worker) => worker.isAt(resolved));
  if (index >= 0) {
    return Isolate.spawn(_start, <Object?>[index, List.of(args), message],
        paused: paused,
        onExit: onExit,
        onError: onError,
        errorsAreFatal: errorsAreFatal,
        debugName: debugName ?? 'main');
  }
  final other = _fallback.resolveUri(uri);
  if (other.path.endsWith('.dart') &&
      _guarded.any((folder) => '$other'.startsWith('\${Platform.script.resolve(folder)}'))) {
    throw IsolateSpawnException('$uri would run without the transforms of the dart-build config. '
        'List it in the "workers" option of the "frontend" plugin.');
  }
  return Isolate.spawnUri(other, args, message,
      paused: paused,
      onExit: onExit,
      onError: onError,
      errorsAreFatal: errorsAreFatal,
      checked: checked,
      environment: environment,
      packageConfig: packageConfig,
      automaticPackageResolution: automaticPackageResolution,
      debugName: debugName);
}
`;
}
