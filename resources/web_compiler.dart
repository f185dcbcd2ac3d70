// Flutter's tool compiles for the web by running `dart compile`. `dart-build flutter` has it run this program in
// place of `dart`. It is compiled to an executable, because on Windows Flutter accepts only `dart.exe`.

// @dart = 3.0
import 'dart:io';

Future<void> main(List<String> args) async {
  final process = await Process.start(
    Platform.environment['DART_BUILD_NODE']!,
    [Platform.environment['DART_BUILD_CLI']!, 'web-compiler', ...args],
    mode: ProcessStartMode.inheritStdio,
  );
  for (final signal in [ProcessSignal.sigint, if (!Platform.isWindows) ProcessSignal.sigterm]) {
    signal.watch().listen(process.kill);
  }
  final status = await process.exitCode;
  exit(status < 0 ? 128 - status : status);
}
