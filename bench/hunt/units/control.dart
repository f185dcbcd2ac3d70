import 'support.dart';

Never fail(String text) => throw FormatException(text);

int parse(String text) {
  int value;
  try {
    value = text.isEmpty ? fail('empty') : int.parse(text);
  } on FormatException catch (error, trace) {
    show(error.message.length);
    show(trace);
    if (text == 'again') rethrow;
    return -1;
  } finally {
    show(text);
  }
  return value + one;
}

int search(List<List<int>> rows) {
  var seen = 0;
  outer:
  while (tick()) {
    for (final row in rows) {
      var index = 0;
      do {
        if (row[index] < 0) continue outer;
        if (++seen > 3) break outer;
      } while (tick() && ++index < row.length);
    }
  }
  return seen;
}

void run() {
  for (final text in ['1', '', 'again']) {
    try {
      show(one + parse(text) * 2);
    } catch (error) {
      show(error is FormatException);
    }
  }
  show(search([[one, 2], [3]]) + 1);
}
