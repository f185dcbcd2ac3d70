// Runs the runner of package:test, and makes the line that tells how to run a failed test again use dart-build.
import 'dart:io';
import 'dart:mirrors';

/// The arguments are the way from the user's folder to the package, the flags to repeat, and then the runner's own.
void runWith(Function(List<String>) runnerMain, List<String> args) {
  final output = _Output(stdout, args[0], args[1]);
  IOOverrides.runZoned(() => runnerMain(args.sublist(2)), stdout: () => output);
}

class _Output implements Stdout {
  _Output(this._real, this._folder, this._flags);

  final Stdout _real;
  final String _folder, _flags;

  static final _command = RegExp('(To run this test again:\\S* )${RegExp.escape(Platform.executable)} test (.*?) -p vm ');

  @override
  void writeln([Object? line = '']) => _real.writeln(
    '$line'.replaceFirstMapped(_command, (match) => '${match[1]}dart-build test $_flags${_quote('$_folder${match[2]}')} -- -p vm '),
  );

  @override
  noSuchMethod(Invocation invocation) => reflect(_real).delegate(invocation);
}

String _quote(String path) {
  if (RegExp(r'^[\w./-]+$').hasMatch(path)) return path;
  return Platform.isWindows ? '"$path"' : "'${path.replaceAll("'", r"'\''")}'";
}
