/// Cheapest paths through a graph that is explored as it is needed.
library;

export 'src/search.dart';
