// A stand-in for build_runner, with the habits that matter to a cache: it remembers its inputs, skips an output
// that exists if the input is the same, and deletes only the stale outputs that it remembers.
// A line such as `// make .g.dart word` in a source asks for a file that declares `word`.
import 'dart:convert';
import 'dart:io';

void main(List<String> args) {
  if (args.join(' ') != 'build --delete-conflicting-outputs') exit(64);
  File('.runs').writeAsStringSync('x', mode: FileMode.append);
  final graph = File('.dart_tool/build/asset_graph.json');
  final Map<String, dynamic> before = graph.existsSync() ? jsonDecode(graph.readAsStringSync()) : {};
  final after = <String, String>{};
  for (final source in Directory('lib').listSync(recursive: true).whereType<File>()) {
    final text = source.readAsStringSync();
    for (final request in RegExp(r'// make (\S+) (\w+)').allMatches(text)) {
      final output = File(source.path.replaceFirst(RegExp(r'\.dart$'), request[1]!));
      after[output.path] = text;
      if (before[output.path] == text && output.existsSync()) continue;
      output.writeAsStringSync("// GENERATED CODE\nconst made = '${request[2]}';\n");
    }
  }
  for (final stale in before.keys.where((path) => !after.containsKey(path)).map(File.new)) {
    if (stale.existsSync()) stale.deleteSync();
  }
  graph
    ..createSync(recursive: true)
    ..writeAsStringSync(jsonEncode(after));
}
