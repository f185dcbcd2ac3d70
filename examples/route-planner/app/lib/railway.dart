import 'dart:convert';

import 'package:graph/graph.dart';

/// Each line lists its stations, with the minutes from its first one.
const _timetable = '''
{
  "Coast": {"Harbour": 0, "Fish Market": 4, "Old Town": 9, "Lighthouse": 21},
  "Hill": {"Old Town": 0, "Library": 3, "Gardens": 8, "Observatory": 19},
  "Ring": {"Fish Market": 0, "Stadium": 6, "Gardens": 10, "Airfield": 24}
}
''';

const changeMinutes = int.fromEnvironment('CHANGE_MINUTES', defaultValue: 5);

typedef Stop = ({String line, String station});
typedef Leg = ({String line, String from, String to, int minutes});

final class Railway {
  final Map<Stop, int> _minutes = {
    for (final MapEntry(key: line, :value) in (jsonDecode(_timetable) as Map).entries)
      for (final MapEntry(key: station, value: minutes) in (value as Map).entries)
        (line: line as String, station: station as String): minutes as int,
  };

  Set<String> get stations => {for (final stop in _minutes.keys) stop.station};

  /// The rides of the quickest journey. Null if a station is unknown.
  List<Leg>? plan(String from, String to) {
    final path = cheapestPath(
      starts: _minutes.keys.where((stop) => stop.station == from),
      isGoal: (stop) => stop.station == to,
      neighbours: _reachableFrom,
    );
    if (path == null) return null;
    return [
      for (final line in {for (final visit in path) visit.node.line})
        _leg(path.where((visit) => visit.node.line == line)),
    ];
  }

  Iterable<Visit<Stop>> _reachableFrom(Stop here) sync* {
    for (final MapEntry(key: stop, value: minutes) in _minutes.entries) {
      if (stop.line == here.line) {
        yield (node: stop, cost: (minutes - _minutes[here]!).abs());
      } else if (stop.station == here.station) {
        yield (node: stop, cost: changeMinutes);
      }
    }
  }

  Leg _leg(Iterable<Visit<Stop>> ride) => (
    line: ride.first.node.line,
    from: ride.first.node.station,
    to: ride.last.node.station,
    minutes: ride.last.cost - ride.first.cost,
  );
}
