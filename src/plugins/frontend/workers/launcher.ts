import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Build } from "../../../core/build.ts";
import { encodeUriPath } from "../../../dart/project/package-config.ts";
import type { Program, Reference } from "../../../kernel/index.ts";
import { digestOf } from "../../../system/digest.ts";
import { updateFiles } from "../../../system/files/generated-files.ts";
import { posixRelative } from "../../../system/files/paths.ts";
import { LAUNCHER_FILE } from "./spawners.ts";

/**
 * Adds a library that imports the workers, and a transform that sends each `Isolate.spawnUri` there. `resolves` are the
 * file offsets of the uses of `Isolate.resolvePackageUri` and `Platform.script` that lead to a worker.
 */
export async function addLauncher(
  build: Build,
  workers: readonly string[],
  areListed: boolean,
  resolves: readonly number[] = [],
): Promise<void> {
  build.lateSource = undefined;
  const folder = join(build.project.root, ".dart_tool", "dart_build");
  const source = launcherSource(workers, folder, areListed, build);
  const name = `workers_${digestOf(source).slice(0, 12)}.dart`;
  const path = join(folder, name);
  if (!build.options.dryRun) await updateFiles([[path, Buffer.from(source)]]);
  build.wrote(path);
  build.lateSource = {
    path,
    transform: {
      plugin: "frontend",
      rule: `Isolate.spawnUri starts ${workers.map((each) => posixRelative(build.project.root, each)).join(", ") || "no worker"} from this program`,
      cacheKey: [name, ...resolves].join(),
      perLibrary: true,
      run: async (program) => redirectCalls(program, `.dart_tool/dart_build/${name}`, resolves),
    },
  };
}

/** The launcher has a member of the same name for each. */
const REDIRECTED = {
  spawnUri: "dart:isolate#Isolate",
  resolvePackageUri: "dart:isolate#Isolate",
  resolvePackageUriSync: "dart:isolate#Isolate",
  script: "dart:io#Platform",
};

function redirectCalls(program: Program, launcher: string, resolves: readonly number[]): void {
  const targets = Object.entries(REDIRECTED).map(([name, owner]) => ({
    name,
    from: `${owner}.${name}`,
    to: program.procedure(`${launcher}#${name}`).reference,
  }));
  const sourceScript = program.procedure(`${launcher}#sourceScript`).reference;
  const redirect = <T extends { target: Reference; offset?: number }>(node: T): T | undefined => {
    const found = targets.find(({ from }) => node.target.is(from));
    const leadsToWorker = resolves.includes(node.offset ?? -1);
    if (found?.name === "script" && leadsToWorker) return { ...node, target: sourceScript };
    // Any other caller must still get null in a release, which tells it that the package's files are not there.
    if (found?.name.startsWith("resolve") && !leadsToWorker) return undefined;
    return found && { ...node, target: found.to };
  };
  program.eachMember("**", (member) => {
    const source = program.source(member.fileUri)?.bytes as Buffer | undefined;
    if (!targets.some(({ name }) => source?.includes(`.${name}`)) || LAUNCHER_FILE.test(member.fileUri))
      return;
    member.transform({ StaticInvocation: redirect, StaticGet: redirect, StaticTearOffConstant: redirect });
  });
}

/** A URI has no double quote, line break or backslash, so a raw string holds it as it is. */
const literal = (uri: string): string => `r"${uri}"`;

/** It has the language version of the user's package, so it uses no syntax newer than null safety. */
function launcherSource(
  workers: readonly string[],
  folder: string,
  areListed: boolean,
  build: Build,
): string {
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
    // An empty URI stands for the built program.
    const itself = path === project.entry ? [""] : [];
    // A release is in another folder than its entry point, so the way up and down again leads elsewhere.
    const roundabout = `${from(dirname(project.entry), project.root)}/${from(project.root, path)}`;
    const uris = [
      ...itself,
      from(dirname(project.entry), path),
      roundabout,
      ...packageUri(path),
      ...realUri(path),
    ].map(literal);
    return `  _Worker(worker${index}.main, [${uris.join(", ")}], ${literal(from(project.root, path).slice(1))}),\n`;
  });
  // With a list, the user has said that files from elsewhere may go to the VM.
  const guarded = areListed ? ["package:", "./", ...realUri(join(project.root, "/"))] : ["package:", "file:"];
  const loses = transforms.length > 0 ? "transforms" : Object.keys(build.defines).length > 0 ? "defines" : "";
  const [realEntry] = realUri(project.entry);

  return `// Written by dart-build, so that Isolate.spawnUri starts the project's workers with its defines and transforms.

import 'dart:io' show Platform, stderr;
import 'dart:isolate';

${imports.join("")}
const _workers = <_Worker>[
${entries.join("")}];

/// The VM would compile a Dart file under these without what the config adds.
const _guarded = <String>[${precompiled || !loses ? "" : guarded.map(literal).join(", ")}];

/// What a relative URI counts from: the program, or this isolate's worker.
Uri _root = Platform.script;

Uri get script => _root;

/// For code that derives a worker's URI from the script's. Any other code must get the built program, which has the config.
Uri get sourceScript => ${realEntry && !build.isTest ? "_root == Platform.script ? _fallback : _root" : "_root"};

/// The same for a file that is not a worker. A release looks beside itself, as its sources may be anywhere.
final Uri _fallback = ${realEntry ? `Uri.parse(${literal(realEntry)})` : "Platform.script"};

class _Worker {
  const _Worker(this.main, this.uris, this.inPackage);

  final Function main;
  final List<String> uris;

  /// Its path from the package's folder, which a release takes to be the working folder.
  final String inPackage;

  /// Even a release resolves a package's URI to a file, if it finds a package config above itself.
  bool isAt(Uri uri) =>
      Uri.base.resolve('.$inPackage') == uri ||
      uris.map(Platform.script.resolve).any((each) => each == uri || Isolate.resolvePackageUriSync(each) == uri);
}

/// Machine code resolves no package's URI. A worker may be named from its package's folder, or from another library there.
Uri? _ifWorker(Uri uri) {
  if (!uri.isScheme('package') || !(uri.path.endsWith('.dart') || uri.path.endsWith('/'))) return null;
  final start = 'package:\${uri.pathSegments.first}/';
  return _workers.any((worker) => worker.uris.any((each) => each.startsWith(start))) ? uri : null;
}

Future<Uri?> resolvePackageUri(Uri uri) async => await Isolate.resolvePackageUri(uri) ?? _ifWorker(uri);

Uri? resolvePackageUriSync(Uri uri) => Isolate.resolvePackageUriSync(uri) ?? _ifWorker(uri);

void _start(List<Object?> request) {
  final worker = _workers[request[0] as int];
  final args = request[1] as List<String>;
  final main = worker.main;
  _root = request[3] as Uri;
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
    final uris = _workers[index].uris;
    // The worker's Platform.script is its source file, as far as this build knows where that is.
    final script = ${realEntry ? "Uri.parse(uris.last)" : "resolved.isScheme('file') ? resolved : Platform.script.resolve(uris.first)"};
    return Isolate.spawn(_start, <Object?>[index, List.of(args), message, script],
        paused: paused,
        onExit: onExit,
        onError: onError,
        errorsAreFatal: errorsAreFatal,
        debugName: debugName ?? 'main');
  }
  final other = _fallback.resolveUri(uri);
  if (other.path.endsWith('.dart') &&
      _guarded.any((start) => '$other'.startsWith(start == './' ? '\${Platform.script.resolve(start)}' : start))) {
    final problem = '$uri would run without the ${loses} of the dart-build config. '
        'List it in the "workers" option of the "frontend" plugin.';
    ${loses === "transforms" ? "throw IsolateSpawnException(problem)" : "stderr.writeln(problem)"};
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
