import 'support.dart';

extension type Id(int value) {
  Id get next => Id(value + 1);
}

extension on String {
  int get twice => length * 2;
}

abstract interface class Named {
  String name(int count);
}

class Anything implements Named {
  @override
  dynamic noSuchMethod(Invocation call) => 'any${call.positionalArguments.length}';
}

class Vector implements Named {
  Vector(this._x);
  double _x;
  double get x => _x;
  set x(double value) => _x = value.abs();
  Vector operator +(Vector other) => Vector(x + other.x);
  int operator [](int index) => x.floor() + index;
  @override
  bool operator ==(Object other) => other is Vector && other.x == x;
  @override
  int get hashCode => x.floor();
  @override
  String name(int count) => 'v' * count;
}

void run() {
  final vector = Vector(one / 2)..x -= 2;
  show((vector + vector)[one] + Id(one).next.value + 'ab'.twice);
  show({vector, Vector(1.5)}.length);
  for (final named in [vector, Anything()]) {
    show(named.name(2).length);
  }
  final dynamic loose = vector;
  loose.x = 4.0;
  final int index = loose[1];
  show(index + 1);
}
