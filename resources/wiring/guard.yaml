# Written by "dart-build init", and removed by "dart-build init --undo". Commit it.
name: NAME
publish_to: none
environment:
  sdk: ^3.7.0
flutter:
  # Only "flutter test" bundles the assets of a dev dependency.
  # This entry then replaces the app's, and so the guard does not run.
  assets: [packages/NAME/src/guard.txt]
