// Behaves as the runner of package:test does under `--precompiled`: where it looks for a kernel, how it reads a
// path and starts an isolate, what it leaves out, whose coverage it measures, its JSON events and its exit status.
// Without that option it compiles each suite as that runner does, with one incremental compiler. It knows few options.
import 'dart:async';
import 'dart:convert';
import 'dart:developer';
import 'dart:io';
import 'dart:isolate';

import 'compiler.dart';

const known = {'--precompiled', '--file-reporter', '--platform', '--compiler', '--coverage-path', '--concurrency', '-p', '--plain-name', '-N'};

final options = <String, String>{};
final events = <Map<String, Object?>>[];
final hits = <String, Map<int, int>>{};
final compiler = Compiler();
var ids = 0, ran = 0, failed = 0;

Future<void> main(List<String> args) async {
  final paths = <Uri>[];
  for (final words = args.iterator; words.moveNext();) {
    final [name, ...value] = words.current.split('=');
    if (!name.startsWith('-')) {
      paths.add(Uri.parse(words.current));
    } else if (known.contains(name) && (value.isNotEmpty || words.moveNext())) {
      options[name] = value.isEmpty ? words.current : value.join('=');
    } else {
      stderr.writeln('Could not find an option named "$name".');
      exit(64);
    }
  }
  if (paths.isEmpty) {
    final files = Directory('test').listSync(recursive: true).where((file) => file.path.endsWith('_test.dart'));
    paths.addAll(files.map((file) => Uri.file(file.path)));
  }
  // The real default is half of the cores. This one keeps the order of the output the same on every machine.
  final concurrency = int.parse(options['--concurrency'] ?? '1');
  Future<void> work() async {
    while (paths.isNotEmpty) {
      final uri = paths.removeAt(0), path = Uri.decodeComponent(uri.path);
      if (!File(path).readAsStringSync().contains("@TestOn('browser')")) await runSuite(path, uri);
    }
  }

  await Future.wait([for (var count = 0; count < concurrency; count++) work()]);
  events.add({'type': 'done', 'success': failed == 0});
  if (options['--file-reporter'] case final reporter?) {
    File(reporter.substring('json:'.length)).writeAsStringSync(events.map(jsonEncode).join('\n'));
  }
  if (options['--coverage-path'] case final path?) writeLcov(File(path)..createSync(recursive: true));
  compiler.close();
  await stdout.flush();
  exit(failed > 0 ? 1 : (ran == 0 ? 79 : 0));
}

Future<void> runSuite(String path, Uri selection) async {
  final suite = ids++;
  events.add({
    'type': 'suite',
    'suite': {'id': suite, 'platform': 'vm', 'path': path},
  });
  void report(String name, Object? error, {bool hidden = false}) {
    final id = ids++;
    events.add({
      'type': 'testStart',
      'test': {'id': id, 'name': name, 'suiteID': suite},
    });
    if (error != null) events.add({'type': 'error', 'testID': id, 'error': '$error'});
    events.add({'type': 'testDone', 'testID': id, 'result': error == null ? 'success' : 'error', 'hidden': hidden});
    if (error != null) failed++;
    if (!hidden) stdout.writeln(error == null ? 'passed $path: $name' : 'failed $path: $name\n$error');
    if (error != null) stdout.writeln("To run this test again: ${Platform.executable} test $path -p vm --plain-name '$name'");
  }

  final port = ReceivePort(), replies = StreamIterator(port);
  Future<Object?> reply() => replies.moveNext().then((_) => replies.current);
  // As in a join of paths, an absolute one ignores the folder.
  final base = File(path).isAbsolute ? path : '${options['--precompiled']}/$path';
  final kernel = options.containsKey('--precompiled') ? File('$base.vm_test.vm.app.dill') : await compiler.compile(path);
  final program = kernel.existsSync() ? kernel : File('$base.vm_test.dart');
  final Isolate isolate;
  final List loaded;
  try {
    isolate = await Isolate.spawnUri(program.absolute.uri, [], port.sendPort, checked: true, packageConfig: Isolate.packageConfigSync);
    loaded = switch (await reply()) { List list => list, var error => throw '$error' };
  } catch (error) {
    return report('loading', 'Failed to load "$path": $error');
  }
  report('loading', null, hidden: true);
  final filters = [...?selection.queryParametersAll['name'], options['-N'] ?? options['--plain-name'] ?? ''];
  final chosen = loaded.skip(1).indexed.where((test) => filters.every((test.$2 as String).contains));
  events.add({
    'type': 'group',
    'group': {'id': ids++, 'suiteID': suite, 'parentID': null, 'testCount': chosen.length},
  });
  for (final (number, name) in chosen) {
    loaded.first.send(number);
    report(name, await reply());
    ran++;
  }
  if (options.containsKey('--coverage-path')) await gatherCoverage(isolate);
  isolate.kill();
}

/// The package that holds the package config.
String measuredPackage() {
  var folder = File.fromUri(Isolate.packageConfigSync!).parent;
  while (!File('${folder.path}/pubspec.yaml').existsSync()) folder = folder.parent;
  return RegExp(r'name: (\w+)').firstMatch(File('${folder.path}/pubspec.yaml').readAsStringSync())![1]!;
}

Future<void> gatherCoverage(Isolate isolate) async {
  final service = (await Service.controlWebServer(enable: true, silenceOutput: true)).serverUri!;
  final query = {'isolateId': Service.getIsolateId(isolate), 'reports': '[Coverage]', 'libraryFilters': '[package:${measuredPackage()}/]'};
  final url = service.resolve('getSourceReport').replace(queryParameters: {...query, 'forceCompile': 'true', 'reportLines': 'true'});
  final report = jsonDecode(await utf8.decodeStream(await (await HttpClient().getUrl(url)).close()))['result'];
  for (final range in report['ranges']) {
    final lines = hits[report['scripts'][range['scriptIndex']]['uri']] ??= {};
    for (final int line in range['coverage']?['misses'] ?? []) lines[line] ??= 0;
    for (final int line in range['coverage']?['hits'] ?? []) lines[line] = 1;
  }
}

void writeLcov(File file) => file.writeAsStringSync(
  [
    for (final MapEntry(key: uri, value: lines) in hits.entries) ...[
      'SF:${Isolate.resolvePackageUriSync(Uri.parse(uri))!.toFilePath()}',
      for (final line in lines.keys) 'DA:$line,${lines[line]}',
      'end_of_record\n',
    ],
  ].join('\n'),
);
