// The compiler looks for the private classes here by name.

abstract class _HasCreationLocation {
  _Location? get _location;
}

class _Location {
  const _Location({required this.file, required this.line, required this.column, this.name});

  final String file;
  final int line;
  final int column;
  final String? name;
}

class _WidgetFactory {
  const _WidgetFactory();
}

const widgetFactory = _WidgetFactory();

/// Where [widget] was made, as "file:line:column name", or null if that was not tracked.
String? creationLocationOf(Object widget) {
  final at = widget is _HasCreationLocation ? widget._location : null;
  return at == null ? null : '${at.file}:${at.line}:${at.column} ${at.name}';
}
