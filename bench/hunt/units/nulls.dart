import 'support.dart';

class Link {
  Link(this._text, [this.next]);
  final String? _text;
  Link? next;
  late final int size = _text?.length ?? 0;
  int get first => _text != null ? _text.codeUnitAt(0) : -1;
}

int measure(Object? value) {
  if (value == null) return 0;
  if (value is! List<int>) return value is String && value.isNotEmpty ? value.length : -1;
  return value.first + 1;
}

double half(int? value) {
  final double result;
  final isKnown = value != null;
  if (isKnown) {
    result = value / 2;
  } else {
    result = 0.5;
  }
  value ??= one;
  return result + value;
}

void run() {
  for (Link? link = Link('a', Link(null)); tick() && link != null; link = link.next) {
    show(link.size + link.first);
  }
  for (final value in [null, 'text', [one], 2.5]) {
    show(measure(value) + 1);
  }
  late String text;
  if (one > 0) text = 'set';
  show(half(null) + half(one) + text.length);
}
