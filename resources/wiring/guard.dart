// Written by "dart-build init", and removed by "dart-build init --undo". Commit it.
// Fails a plain "flutter build web" that would go without a part of dart-build's config.
// The app's pubspec names this program as the transformer of one asset, which it leaves empty.

// dart format off
// ignore_for_file: type=lint
import 'dart:io';

void main(List<String> args) {
  final mode = Platform.environment['FLUTTER_BUILD_MODE'] ?? 'debug';
  if (isOwnApp() && Platform.environment['DART_BUILD_WEB_CHECKED'] != 'true') check(mode);
  const output = '--output=';
  File(args.firstWhere((arg) => arg.startsWith(output)).substring(output.length)).createSync();
}

// A package that depends on the app gets the asset too.
bool isOwnApp() {
  final pubspec = File('tool/web_guard/pubspec.yaml');
  return pubspec.existsSync() && pubspec.readAsStringSync().contains('packages/NAME/');
}

void check(String mode) {
  try {
    final result = Process.runSync(findDartBuild(), ['web-guard', mode]);
    if (result.exitCode == 0) return;
    stderr.write(result.stderr);
  } on ProcessException {
    stderr.writeln('This app is built with dart-build, which is neither in node_modules nor on PATH.');
  }
  exit(1);
}

String findDartBuild() {
  final name = Platform.isWindows ? 'dart-build.cmd' : 'dart-build';
  for (var folder = Directory.current; ; folder = folder.parent) {
    final file = File.fromUri(folder.uri.resolve('node_modules/.bin/$name'));
    if (file.existsSync()) return file.path;
    if (folder.path == folder.parent.path) return name;
  }
}
