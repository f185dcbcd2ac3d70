// A stand-in for build_runner 2.16, with the habits that matter to dart-build. It keeps an asset graph in the real format,
// skips an output that exists if its source is the same, and deletes only the stale outputs that it remembers.
// `build` and `watch` take the real lock, `watch` ends when another asks for it, and `daemon` speaks the real protocol.
// A line such as `// make .g.dart word` in a source asks for a file that declares `word`, and `<path` stands for a file's text.
// `$NAME` and `!path` stand for a variable and a file that a builder reads behind its back. It remembers what they held.
import 'dart:async';
import 'dart:convert';
import 'dart:io';

import 'md5.dart';

final graph = File('.dart_tool/build/asset_graph.json');
var lock = File('.dart_tool/build/lock/build_runner.lock');
File get request => File('${lock.path}.requested');

Future<void> main(List<String> args) async {
  File('.starts').writeAsStringSync('x', mode: FileMode.append);
  final isWorkspace = args.contains('--workspace');
  if (isWorkspace) lock = File('.dart_tool/build/lock/build_runner.workspace.lock');
  final folder = isWorkspace ? 'app/lib' : 'lib';
  switch (args.where((arg) => arg != '--delete-conflicting-outputs' && arg != '--workspace').join(' ')) {
    case 'build':
      await takeLock();
      exit(build(folder: folder) ? 0 : 1);
    case 'watch':
      await takeLock();
      while (!request.existsSync()) {
        build(folder: folder, isLogged: false);
        await Future.delayed(const Duration(milliseconds: 700));
      }
    case 'daemon --build-mode=BuildMode.Manual' when !isWorkspace:
      await serve();
    default:
      exit(64);
  }
}

late RandomAccessFile held;

Future<void> takeLock() async {
  held = (lock..createSync(recursive: true)).openSync(mode: FileMode.write);
  try {
    held.lockSync();
  } on FileSystemException {
    request.createSync();
    held.lockSync(FileLock.blockingExclusive);
    request.deleteSync();
  }
}

Future<void> serve() async {
  final server = await HttpServer.bind(InternetAddress.loopbackIPv4, 0);
  File('.dart_tool/build_daemon/.dart_build_daemon_port')
    ..createSync(recursive: true)
    ..writeAsStringSync('${server.port}\nto-ken=');
  print('READY TO CONNECT');
  final client = await server.first;
  if (client.uri.queryParameters['token'] != 'to-ken=' || client.headers['origin'] != null) exit(1);
  final socket = await WebSocketTransformer.upgrade(client);
  void tell(String status) => socket.add(jsonEncode(['BuildResults', 'results', [['DefaultBuildResult', 'status', status, 'target', '']]]));
  var hasTarget = false;
  await for (final message in socket) {
    hasTarget |= jsonDecode(message)[0] == 'BuildTargetRequest';
    if (!hasTarget || jsonDecode(message)[0] != 'BuildRequest') continue;
    tell('started');
    final ok = build(log: (text) => socket.add(jsonEncode(['ServerLog', 'level', 'SEVERE', 'message', text])));
    tell(ok ? 'succeeded' : 'failed');
  }
}

bool build({String folder = 'lib', bool isLogged = true, void Function(String) log = print}) {
  if (isLogged) File('.runs').writeAsStringSync('x', mode: FileMode.append);
  final Map before = graph.existsSync() ? jsonDecode(graph.readAsStringSync())['standIn'] : {};
  final made = <String, List<String>>{};
  final read = <String, String>{};
  String contentsOf(String path) {
    read[path] = md5(File(path).readAsBytesSync());
    return File(path).readAsStringSync();
  }

  final sources = Directory(folder).listSync(recursive: true).whereType<File>();
  for (final source in sources.where((file) => file.path.endsWith('.dart') && !before.containsKey(file.path))) {
    final text = contentsOf(source.path);
    for (final [_, end!, wish!] in RegExp(r'// make (\S+) (\S+)').allMatches(text).map((it) => it.groups([0, 1, 2]))) {
      final output = File(end.startsWith('.') ? source.path.replaceFirst(RegExp(r'\.dart$'), end) : end);
      final seen = wish.startsWith('<') ? contentsOf(wish.substring(1)) : wish;
      final String word = switch (wish[0]) {
        _ when before[output.path]?[0] == text + seen => before[output.path][2],
        r'$' => Platform.environment[wish.substring(1)] ?? 'unset',
        '!' => File(wish.substring(1)).readAsStringSync(),
        _ => seen,
      };
      if (word == 'slow') sleep(const Duration(milliseconds: 2500));
      if (word == 'fail') {
        log('no such word');
        return false;
      }
      final code = "// GENERATED CODE\nconst made = '$word';\n";
      made[output.path] = [text + seen, md5(utf8.encode(code)), word];
      if (before[output.path]?[0] == text + seen && output.existsSync()) continue;
      output
        ..createSync(recursive: true)
        ..writeAsStringSync(code);
    }
  }
  for (final stale in before.keys.where((path) => !made.containsKey(path)).map((path) => File(path))) {
    if (stale.existsSync()) stale.deleteSync();
  }

  read.removeWhere((path, _) => made.containsKey(path));
  final package = RegExp(r'name: (\w+)').firstMatch(File('pubspec.yaml').readAsStringSync())![1];
  // Before 2.10.3, it digests the sources of every member of a workspace, needed or not.
  if (package == 'models' && File('../admin/lib/b.dart').existsSync()) contentsOf('../admin/lib/b.dart');
  String idOf(String path) => path.startsWith(RegExp(r'\.\./|app/')) ? path.replaceFirst('../', '').replaceFirst('/', '|') : '$package|$path';
  final paths = [...read.keys, ...made.keys];
  File('${graph.path}.new')
    ..createSync(recursive: true)
    ..writeAsStringSync(jsonEncode({
      'version': 44,
      'standIn': made,
      'ids': paths.map(idOf).toList(),
      'buildState': {
        'sourceIds': read.keys.map(paths.indexOf).toList(),
        'sourceContents': [for (final path in read.keys) ...[paths.indexOf(path), read[path]]],
        'missingSources': [],
        'postProcessResults': [],
        'buildStepResults': [
          for (final path in made.keys) ...[
            ['primaryInput', 0, 'phaseNumber', 0],
            ['isHidden', false, 'outputs', [paths.indexOf(path), made[path]![1]], 'errors', [], 'result', true],
          ],
        ],
      },
    }))
    ..renameSync(graph.path);
  return true;
}
