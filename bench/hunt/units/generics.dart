import 'support.dart';

abstract class Sink<T> {
  void put(T value);
}

class Box<T extends Object> implements Sink<T> {
  Box(this.value);
  T value;
  @override
  void put(T value) => this.value = value;
  Box<R> map<R extends Object>(R Function(T) change) => Box(change(value));
}

class Sum extends Box<int> {
  Sum() : super(0);
  @override
  void put(int value) => super.put(this.value + value);
}

T larger<T extends num>(T a, T b) => a > b ? a : b;
int size<T>(T value) => value is String ? value.length : 0;

void run() {
  final Sink<Object> sum = Sum();
  for (final value in [one, 'two', 3]) {
    try {
      sum.put(value);
    } on TypeError {
      show('refused');
    }
  }
  final box = (sum as Sum).map((value) => 'n$value');
  box.value += '!';
  show(box.value.length + larger(one, 2) + size('abc'));
  final double Function(double, double) pick = larger;
  show(pick(1.5, one / 2) * 2);
}
