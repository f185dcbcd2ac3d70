// Lets Flutter's own tool compile through dart-build, and so with the project's transforms. `dart-build flutter`
// names this file to Flutter, which runs it with its own Dart and gives it frontend_server's arguments.

// @dart = 3.0
import 'dart:io';

Future<void> main(List<String> args) async {
  // The Gradle script cannot change the environment of Flutter's task, so it names Node.js in a define.
  const define = '-Ddart-build.node=';
  final named = args.where((arg) => arg.startsWith(define)).lastOrNull?.substring(define.length);
  final node = named ?? Platform.environment['DART_BUILD_NODE'] ?? 'node';
  final starter = File(File.fromUri(Platform.script).resolveSymbolicLinksSync());
  final cli = File.fromUri(starter.uri.resolve('../dist/cli.js'));
  if (!cli.existsSync()) {
    _fail('${cli.path} does not exist. Use the starter where it is, inside the dart-build package.');
  }

  final Process process;
  try {
    process = await Process.start(
      node,
      [cli.path, 'frontend-server', ...args],
      environment: _callersSdks(),
      mode: ProcessStartMode.inheritStdio,
    );
  } on ProcessException catch (error) {
    _fail('Could not start $node (${error.message}). Put Node.js on PATH, or set DART_BUILD_NODE to it.');
  }
  for (final signal in [ProcessSignal.sigint, if (!Platform.isWindows) ProcessSignal.sigterm]) {
    signal.watch().listen(process.kill);
  }
  final status = await process.exitCode;
  exit(status < 0 ? 128 - status : status);
}

/// The compiler must be the caller's own, whatever other SDK the environment or the config names.
Map<String, String> _callersSdks() {
  final named = File(Platform.executable);
  final sdk = (named.isAbsolute ? named : File(Platform.resolvedExecutable)).parent.parent;
  final inFlutter = File('${sdk.parent.path}/flutter.version.json').existsSync();
  return {'DART_SDK': sdk.path, if (inFlutter) 'FLUTTER_ROOT': sdk.parent.parent.parent.path};
}

Never _fail(String message) {
  stderr.writeln('dart-build: $message');
  exit(3);
}
