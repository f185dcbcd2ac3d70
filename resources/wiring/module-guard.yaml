# Written by "dart-build init", and removed by "dart-build init --undo". Commit it.
name: NAME
publish_to: none
environment:
  sdk: ^3.7.0
flutter:
  plugin:
    platforms:
      android: { dartPluginClass: DartBuildGuard, dartFileName: guard.dart }
      ios: { dartPluginClass: DartBuildGuard, dartFileName: guard.dart }
