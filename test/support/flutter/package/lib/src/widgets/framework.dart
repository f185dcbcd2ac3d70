/// The root of the classes whose creation `--track-widget-creation` records.
abstract class Widget {
  const Widget({this.key});

  final Object? key;

  /// Release and profile builds delete this.
  @override
  String toString() => 'Widget($key)';
}

class Text extends Widget {
  const Text(this.data, {super.key});

  final String data;
}
