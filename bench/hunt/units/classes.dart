import 'support.dart';

abstract class Shape {
  Shape(this.name) : sides = name.length;
  final String name;
  int sides;
  double get area;
  List<int> get marks => [sides];
  String describe(int width, {String fill = '.'}) => name.padRight(width, fill);
}

mixin Scaled on Shape {
  double factor = 2;
  @override
  String describe(int width, {String fill = '-'}) => '${super.describe(width + 1, fill: fill)}$factor';
}

class Square extends Shape with Scaled {
  Square(this.side, [int extra = 0]) : assert(extra >= 0), super('square$extra');
  Square.unit() : this(1);
  factory Square.of(int side) => Square(side.toDouble());
  final double side;
  @override
  double get area => side * side * factor;
}

class Dot extends Shape {
  Dot() : super('dot') {
    sides = one;
  }
  static int count = 0;
  @override
  double get area => (count += sides) / 2;
}

void run() {
  for (final Shape shape in [Square(1.5), Square.unit(), Square.of(one), Dot()]) {
    shape.sides += one;
    show(shape.area + 1);
    show(shape.marks.length + shape.marks.first);
    show(shape.describe(9).length);
  }
}
