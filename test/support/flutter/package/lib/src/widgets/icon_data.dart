final class IconData {
  const IconData(this.codePoint, {this.fontFamily, this.fontPackage});

  // As entry points the fields outlive tree shaking, so the build can read them from the constants.
  @pragma('vm:entry-point')
  final int codePoint;
  @pragma('vm:entry-point')
  final String? fontFamily;
  @pragma('vm:entry-point')
  final String? fontPackage;
}

class _StaticIconProvider {
  const _StaticIconProvider();
}

/// Marks a class whose icons count as used only where other code names them.
const Object staticIconProvider = _StaticIconProvider();
