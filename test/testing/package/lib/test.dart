import 'dart:async';

final declared = <(String, FutureOr<void> Function())>[];

class TestOn {
  const TestOn(String selector);
}

void test(String name, FutureOr<void> Function() body) => declared.add((name, body));

void expect(Object? actual, Object? expected) {
  if (actual != expected) throw 'Expected: <$expected>\n  Actual: <$actual>';
}
