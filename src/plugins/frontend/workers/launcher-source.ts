import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Build } from "../../../core/build.ts";
import { encodeUriPath } from "../../../dart/project/package-config.ts";
import { posixRelative } from "../../../system/files/paths.ts";

/** What the launcher is made from. */
export interface Launcher {
  /** The paths of the workers' entry points. */
  readonly workers: readonly string[];
  readonly areListed: boolean;
  /** Whether a URI that equals the built program's may come from an edit that was meant for the name of its source. */
  readonly mayMistakeItself: boolean;
}

/** A URI has no double quote, line break or backslash, so a raw string holds it as it is. */
const literal = (uri: string): string => `r"${uri}"`;

/** It has the language version of the user's package, so it uses no syntax newer than null safety. */
export function launcherSource(
  { workers, areListed, mayMistakeItself }: Launcher,
  folder: string,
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
    // A release is in another folder than its entry point, so the way up and down again leads elsewhere.
    const roundabout = `${from(dirname(project.entry), project.root)}/${from(project.root, path)}`;
    const uris = [from(dirname(project.entry), path), roundabout, ...packageUri(path), ...realUri(path)].map(
      literal,
    );
    return `  _Worker(worker${index}.main, [${uris.join(", ")}], ${literal(from(project.root, path).slice(1))}),\n`;
  });
  // With a list, the user has said that files from elsewhere may go to the VM.
  const guarded = areListed ? ["package:", "./", ...realUri(join(project.root, "/"))] : ["package:", "file:"];
  const loses = transforms.length > 0 ? "transforms" : Object.keys(build.defines).length > 0 ? "defines" : "";
  const [realEntry] = realUri(project.entry);

  return `// Written by dart-build, so that Isolate.spawnUri starts the project's workers with its defines and transforms.

import 'dart:async' show FutureOr;
import 'dart:io' show File, Platform, stderr;
import 'dart:isolate';

${imports.join("")}
const _workers = <_Worker>[
${entries.join("")}];

/// The VM would compile a Dart file under these without what the config adds.
const _guarded = <String>[${precompiled || !loses ? "" : guarded.map(literal).join(", ")}];

/// The index of the entry point among the workers, or -1.
const _itself = ${workers.indexOf(project.entry)};

final Uri _program = Platform.script;

/// The entry point's source. A release looks beside itself, as its sources may be anywhere.
final Uri _entry = ${realEntry ? `Uri.parse(${literal(realEntry)})` : "_program"};

/// The source of the worker that this isolate runs, or descends from.
Uri? _worker;

Uri get script => _worker ?? _program;

Future<R> run<R>(FutureOr<R> Function() computation, {String? debugName}) {
  final worker = _worker;
  return Isolate.run<R>(() {
    _worker = worker;
    return computation();
  }, debugName: debugName);
}

Future<Isolate> spawn<T>(
  void Function(T) entryPoint,
  T message, {
  bool paused = false,
  bool errorsAreFatal = true,
  SendPort? onExit,
  SendPort? onError,
  String? debugName,
}) {
  final worker = _worker;
  void start(T message) {
    _worker = worker;
    entryPoint(message);
  }

  // The VM names an isolate after its function, so only a worker's goes through another.
  return Isolate.spawn<T>(worker == null ? entryPoint : start, message,
      paused: paused, errorsAreFatal: errorsAreFatal, onExit: onExit, onError: onError, debugName: debugName);
}

class _Worker {
  const _Worker(this.main, this.uris, this.inPackage);

  final Function main;
  final List<String> uris;

  /// Its path from the package's folder, which a release takes to be the working folder.
  final String inPackage;

  /// Even a release resolves a package's URI to a file, if it finds a package config above itself.
  bool isAt(Uri uri) =>
      Uri.base.resolve('.$inPackage') == uri ||
      uris.map(_program.resolve).any((each) => each == uri || Isolate.resolvePackageUriSync(each) == uri);
}

/// Machine code resolves no package's URI. A worker may be named from its package's folder, or from another library there.
Uri? _ifWorker(Uri uri) {
  if (!uri.isScheme('package') || !(uri.path.endsWith('.dart') || uri.path.endsWith('/'))) return null;
  final start = 'package:\${uri.pathSegments.first}/';
  return _workers.any((worker) => worker.uris.any((each) => each.startsWith(start))) ? uri : null;
}

Future<Uri?> resolvePackageUri(Uri uri) async => await Isolate.resolvePackageUri(uri) ?? _ifWorker(uri);

Uri? resolvePackageUriSync(Uri uri) => Isolate.resolvePackageUriSync(uri) ?? _ifWorker(uri);

bool _exists(Uri uri) => uri.isScheme('file') && !uri.hasQuery && !uri.hasFragment && File.fromUri(uri).existsSync();

/// A file that is missing where the way from the built program leads is looked for by the same way from its source.
Uri _fromSource(Uri uri) {
  if (!_program.isScheme('file') || _exists(uri)) return uri;
  for (var ups = 0; ups < _program.pathSegments.length; ups++) {
    final way = './' + '../' * ups;
    final folder = '\${_program.resolve(way)}';
    if (!'$uri'.startsWith(folder)) continue;
    final source = _entry.resolve('$uri'.replaceFirst(folder, way));
    return _exists(source) ? source : uri;
  }
  return uri;
}

/// A program that sees that it is compiled may ask for a compiled worker. If there is none, the worker's source is meant.
Uri _asSource(Uri uri) =>
    _exists(uri) ? uri : uri.replace(path: uri.path.replaceFirst(RegExp(r'\\.(aot|dill|jit|snapshot)$'), '.dart'));

void _start(List<Object?> request) {
  final worker = _workers[request[0] as int];
  final args = request[1] as List<String>;
  final main = worker.main;
  _worker = request[3] as Uri?;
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
  final resolved = script.resolveUri(uri);
  if (${mayMistakeItself} && resolved == _program && !identical(uri, _program)) {
    throw IsolateSpawnException('$uri is the built program, whose URI does not hold the name of its source. '
        "Name a worker with Platform.script.resolve('worker.dart'), or pass Platform.script itself to start the program again.");
  }
  final index = resolved == _program ? _itself : _workers.indexWhere((worker) => worker.isAt(_asSource(resolved)));
  if (index >= 0) {
    final uris = _workers[index].uris;
    // The worker's Platform.script is its source file, as far as this build knows where that is.
    final source = ${realEntry ? "Uri.parse(uris.last)" : "resolved.isScheme('file') ? resolved : _program.resolve(uris.first)"};
    return Isolate.spawn(_start, <Object?>[index, List.of(args), message, index == _itself ? null : source],
        paused: paused,
        onExit: onExit,
        onError: onError,
        errorsAreFatal: errorsAreFatal,
        debugName: debugName ?? 'main');
  }
  final other = _fromSource((_worker ?? _entry).resolveUri(uri));
  if (other.path.endsWith('.dart') &&
      _guarded.any((start) => '$other'.startsWith(start == './' ? '\${_program.resolve(start)}' : start))) {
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
