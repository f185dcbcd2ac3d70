import 'support.dart';

enum Colour { red, green, blue }

sealed class Tree {}

class Leaf extends Tree {
  Leaf(this.value);
  final int value;
}

class Pair extends Tree {
  Pair(this.left, this.right);
  final Tree left, right;
}

int sum(Tree tree) => switch (tree) {
  Leaf(:final value) => value,
  Pair(:final left, :final right) => sum(left) + sum(right),
};

String name(Colour colour) {
  switch (colour) {
    case Colour.red:
      return 'r';
    case Colour.green:
      continue last;
    last:
    case Colour.blue:
      return 'gb';
  }
}

(int, {String text}) split(Object value) {
  if (value case [int first, String text] when first > 0) return (first, text: text);
  return (0, text: '');
}

void run() {
  show(sum(Pair(Leaf(one), Leaf(2))) + 1);
  for (final colour in Colour.values) {
    show(name(colour).length);
  }
  for (final value in [[one, 'a'], ['b', 2], 3]) {
    final (count, :text) = split(value);
    show(count + text.length);
  }
  switch (one) {
    case 0 || 1:
      show('few');
    default:
      show('many');
  }
}
