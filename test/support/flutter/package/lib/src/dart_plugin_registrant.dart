/// The engine reads this by name to learn which library holds the generated registrant.
@pragma('vm:entry-point')
const dartPluginRegistrantLibrary = String.fromEnvironment('flutter.dart_plugin_registrant');
