const String? appFlavor = bool.hasEnvironment('FLUTTER_APP_FLAVOR')
    ? String.fromEnvironment('FLUTTER_APP_FLAVOR')
    : null;

abstract final class FlutterVersion {
  static const version = String.fromEnvironment('FLUTTER_VERSION');
  static const channel = String.fromEnvironment('FLUTTER_CHANNEL');
  static const gitUrl = String.fromEnvironment('FLUTTER_GIT_URL');
  static const frameworkRevision = String.fromEnvironment('FLUTTER_FRAMEWORK_REVISION');
  static const engineRevision = String.fromEnvironment('FLUTTER_ENGINE_REVISION');
  static const dartVersion = String.fromEnvironment('FLUTTER_DART_VERSION');
}
