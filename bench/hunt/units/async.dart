import 'dart:async';
import 'support.dart';

Future<int> twice(FutureOr<int> value) async => 2 * await value;

Future<String> label(int value) async {
  if (value > 2) return Future.value('big');
  return 'n${await twice(value)}';
}

Iterable<int> upTo(int limit) sync* {
  for (var next = 0; tick() && next < limit; next++) {
    yield next;
  }
  yield* [limit];
}

Stream<double> halves(int limit) async* {
  try {
    for (final value in upTo(limit)) {
      yield value / 2;
    }
  } finally {
    show('closed');
  }
}

int plain(int value) => value + one;

Future<void> run() async {
  show(await twice(Future.value(plain(1))) + 1);
  show((await label(one)).length + (await label(3)).length);
  await for (final half in halves(2)) {
    show(half + 0.25);
  }
}
