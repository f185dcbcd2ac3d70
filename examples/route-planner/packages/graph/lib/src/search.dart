import 'heap.dart';

/// A node, with the cost of getting there.
typedef Visit<N> = ({N node, int cost});

/// Dijkstra's algorithm. Gives the visits from a start to the first goal, or null if none can be reached.
List<Visit<N>>? cheapestPath<N extends Object>({
  required Iterable<N> starts,
  required bool Function(N node) isGoal,
  required Iterable<Visit<N>> Function(N node) neighbours,
}) {
  final settled = <N>{};
  final paths = Heap<List<Visit<N>>>((a, b) => a.last.cost - b.last.cost);
  for (final node in starts) {
    paths.add([(node: node, cost: 0)]);
  }
  while (paths.isNotEmpty) {
    final path = paths.removeFirst();
    final (:node, :cost) = path.last;
    if (isGoal(node)) return path;
    if (!settled.add(node)) continue;
    for (final next in neighbours(node)) {
      assert(next.cost >= 0, 'A cost cannot be negative.');
      paths.add([...path, (node: next.node, cost: cost + next.cost)]);
    }
  }
  return null;
}
