import 'dart:io';

final _hits = <String, int>{};

/// [line] is a path and a number, such as `lib/a.dart:7`.
void hit(String line) => _hits.update(line, (count) => count + 1, ifAbsent: () => 1);

/// Writes the counts in the format that genhtml and most editors read.
void writeReport(List<String> lines) {
  final files = <String, Map<int, int>>{};
  for (final line in lines) {
    final colon = line.lastIndexOf(':');
    (files[line.substring(0, colon)] ??= {})[int.parse(line.substring(colon + 1))] = _hits[line] ?? 0;
  }
  final report = StringBuffer();
  for (final MapEntry(key: file, value: counts) in files.entries) {
    report.writeln('SF:$file');
    for (final number in counts.keys.toList()..sort()) {
      report.writeln('DA:$number,${counts[number]}');
    }
    report.writeln('end_of_record');
  }
  // A browser has no files.
  if (const bool.fromEnvironment('dart.library.js_interop')) return print(report);
  File('lcov.info').writeAsStringSync('$report');
}
