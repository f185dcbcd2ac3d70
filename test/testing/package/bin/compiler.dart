import 'dart:async';
import 'dart:convert';
import 'dart:io';
import 'dart:isolate';

/// One incremental compiler for all suites. Its largest kernel is kept in the package, as the start of the next run.
class Compiler {
  late final _dir = Directory.systemTemp.createTempSync('stand_in_test');
  final _kept = File('.dart_tool/test/incremental_kernel');
  Process? _process;
  late StreamIterator<String> _lines;
  var _count = 0;
  Future<File>? _last;

  /// Suites that are loaded side by side take turns.
  Future<File> compile(String suite) => _last = _last?.then((_) => _compile(suite)) ?? _compile(suite);

  Future<File> _compile(String suite) async {
    final entry = File('${_dir.path}/entry${_count++}.dart')
      ..writeAsStringSync('''
import 'dart:isolate'; import 'package:test/bootstrap/vm.dart'; import '${File(suite).absolute.uri}' as test;
void main(_, SendPort port) => internalBootstrapVmTest(() => test.main, port);''');
    final output = File('${_dir.path}/out.dill');
    final isFirst = _process == null;
    final process = _process ??= await _start(output);
    process.stdin.writeln(isFirst ? 'compile ${entry.uri}' : 'reset\nrecompile ${entry.uri} end\n${entry.uri}\nend');
    await _lines.moveNext();
    final key = _lines.current.split(' ').last;
    while (await _lines.moveNext() && !_lines.current.startsWith('$key ')) {}
    process.stdin.writeln('accept');
    final made = File(_lines.current.split(' ')[1]);
    if (!_kept.existsSync() || made.lengthSync() >= _kept.lengthSync()) made.copySync((_kept..createSync(recursive: true)).path);
    return made.copySync('${entry.path}.dill');
  }

  Future<Process> _start(File output) async {
    final sdk = File(Platform.resolvedExecutable).parent.parent.path;
    if (_kept.existsSync()) _kept.copySync(output.path);
    final process = await Process.start('$sdk/bin/dartaotruntime', [
      '$sdk/bin/snapshots/frontend_server_aot.dart.snapshot',
      ...['--sdk-root', sdk, '--platform=lib/_internal/vm_platform_strong.dill', '--target=vm', '--incremental'],
      ...['--packages=${Isolate.packageConfigSync}', '--output-dill', output.path],
    ]);
    _lines = StreamIterator(process.stdout.transform(utf8.decoder).transform(const LineSplitter()));
    return process;
  }

  void close() {
    if (_process?.kill() != null) _dir.deleteSync(recursive: true);
  }
}
