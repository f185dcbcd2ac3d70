import 'support.dart';

class Point<T> {
  const Point(this.x, this.tag, {this.weight = 1.5});
  final int x;
  final T tag;
  final double weight;
}

const origin = Point(0, 'origin');
const points = [origin, Point(2, 'two', weight: 3)];
const sizes = {'s': 1, 'm': 2};
const pair = (1, name: 'one');
final lazy = [for (final point in points) point.x + one];
var total = 0.5;

@pragma('vm:never-inline')
int lookUp(String key, [Map<String, int> table = sizes]) => table[key] ?? -1;

void run() {
  const limit = 2;
  for (final point in points) {
    total += point.weight * point.x + point.tag.length;
  }
  show(total);
  show(lookUp('m') + lazy.last + pair.$1 + pair.name.length + limit);
  final table = {'x': one, ...sizes, if (one > 0) 'y': 3};
  show(lookUp('y', table) + const {1, 2}.last);
  switch (origin.tag) {
    case 'origin':
      show(#origin == #other);
    case 'two':
      show(List<int>);
  }
}
