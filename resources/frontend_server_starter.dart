// Lets Flutter's own tool compile through dart-build, and so with the project's transforms. `dart-build flutter`
// names this file to Flutter, which runs it with its own Dart and gives it frontend_server's arguments.

// @dart = 3.0
import 'dart:io';

Future<void> main(List<String> args) async {
  // The Gradle script cannot change the environment of Flutter's task, so it names Node.js in a define.
  const define = '-Ddart-build.node=';
  final named = args.where((arg) => arg.startsWith(define)).lastOrNull?.substring(define.length);
  final node = named ?? Platform.environment['DART_BUILD_NODE'] ?? _findNode();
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

/// Xcode.app reads no shell profile, so its PATH lacks a Node.js from Homebrew or from a version manager.
String _findNode() {
  if (Platform.isWindows) return 'node';
  final env = Platform.environment;
  final home = env['HOME'];
  final data = env['XDG_DATA_HOME'] ?? '$home/.local/share';
  int major(String folder) => int.tryParse(RegExp(r'/v?(\d+)[^/]*$').firstMatch(folder)?[1] ?? '') ?? 0;
  Iterable<String> versionsIn(String folder, String bin) {
    final versions = [if (Directory(folder).existsSync()) ...Directory(folder).listSync().map((each) => each.path)];
    return (versions..sort((a, b) => major(b) - major(a))).map((version) => '$version/$bin');
  }

  final folders = [
    ...?env['PATH']?.split(':'),
    '/opt/homebrew/bin',
    '${env['VOLTA_HOME'] ?? '$home/.volta'}/bin',
    for (final nvm in [env['NVM_DIR'] ?? '$home/.nvm', '$home/.config/nvm']) ...versionsIn('$nvm/versions/node', 'bin'),
    for (final fnm in [env['FNM_DIR'] ?? '$data/fnm', '$home/.fnm', '$home/Library/Application Support/fnm'])
      ...versionsIn('$fnm/node-versions', 'installation/bin'),
    '/usr/local/bin',
  ];
  return folders.map((folder) => '$folder/node').where((path) => File(path).existsSync()).firstOrNull ?? 'node';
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
