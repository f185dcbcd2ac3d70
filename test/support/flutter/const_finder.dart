// Flutter's const_finder is started as `dart const_finder.dart.snapshot`. The VM goes by a file's
// contents, so this source can have that name and pass the call on to the stand-in beside it.
import 'dart:io';

Future<void> main(List<String> args) async {
  final standIn = Platform.script.resolve('const-finder').toFilePath();
  final process = await Process.start(standIn, args, mode: ProcessStartMode.inheritStdio);
  exitCode = await process.exitCode;
}
