/// Text tables with aligned columns.
library;

import 'dart:math';

/// Numbers are aligned to the right, and the rest to the left.
String renderTable(List<String> headings, List<List<Object>> rows) {
  final widths = [
    for (final (column, heading) in headings.indexed)
      rows.map((row) => '${row[column]}'.length).fold(heading.length, max),
  ];
  String line(List<Object> cells) => [
    for (final (column, cell) in cells.indexed)
      switch (cell) {
        num() => '$cell'.padLeft(widths[column]),
        _ => '$cell'.padRight(widths[column]),
      },
  ].join('  ').trimRight();

  final rule = [for (final width in widths) '-' * width];
  return [headings, rule, ...rows].map(line).join('\n');
}
