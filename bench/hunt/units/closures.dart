import 'support.dart';

typedef Step = int Function(int);

Step adder(int amount) => (value) => value + amount++;
int apply(Step step, {int start = 1, required int times}) => times == 0 ? start : apply(step, start: step(start), times: times - 1);
int negate(int value) => -value;

class Counter {
  int total = 0;
  int add(int amount, [double scale = 1.0]) => total += (amount * scale).round();
}

void run() {
  var calls = 0;
  T traced<T>(T value, [String prefix = '>']) {
    show('$prefix${++calls}');
    return value;
  }

  final steps = <Step>[adder(one), negate, Counter().add, traced];
  for (var index = 0; tick() && index < 2; index++) {
    steps.add((value) => value * index);
  }
  for (final step in steps) {
    show(apply(step, times: 2) + traced(calls));
  }
  final make = Counter.new;
  final Function any = make().add;
  show(any(2, 1.5));
}
