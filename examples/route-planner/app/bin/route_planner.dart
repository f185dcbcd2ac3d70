import 'dart:io';
import 'dart:isolate';

import 'package:route_planner/railway.dart';
import 'package:table/table.dart';

Future<void> main(List<String> args) async {
  final (from, to) = switch (args) {
    [final from, final to] => (from, to),
    _ => ('Harbour', 'Observatory'),
  };
  final railway = Railway();
  final legs = await Isolate.run(() => railway.plan(from, to));
  if (legs == null) {
    stderr.writeln('Choose two of: ${railway.stations.join(', ')}');
    exitCode = 64;
    return;
  }

  final riding = legs.fold(0, (sum, leg) => sum + leg.minutes);
  print('$from to $to in ${riding + changeMinutes * (legs.length - 1)} minutes\n');
  print(
    renderTable(
      ['Line', 'From', 'To', 'Minutes'],
      [
        for (final leg in legs) [leg.line, leg.from, leg.to, leg.minutes],
      ],
    ),
  );
}
