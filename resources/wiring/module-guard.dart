// Written by "dart-build init", and removed by "dart-build init --undo". Commit it.
// Fails a profile or release build of this module that does not go through dart-build.
// It is a plugin, so Flutter compiles it with every entry point. It does nothing at run time.

// dart format off
// ignore_for_file: type=lint, unused_element

class DartBuildGuard {
  const DartBuildGuard(bool mayBuild) : assert(mayBuild,
      "This module has a config for dart-build, and this build would go without it. "
      "Build the module with 'dart-build flutter build', or give the host app the path that "
      "'dart-build frontend-server --starter-path' prints: as frontend-server-starter-path in its gradle.properties, "
      "or as the Xcode build setting FRONTEND_SERVER_STARTER_PATH. 'dart-build init --undo' removes this check.");

  static void registerWith() {}
}

const _ships = bool.fromEnvironment('dart.vm.product') || bool.fromEnvironment('dart.vm.profile');
const _guard = DartBuildGuard(!_ships || bool.fromEnvironment('dart-build.configured'));
