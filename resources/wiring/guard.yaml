# Written by "dart-build init", and removed by "dart-build init --undo". Commit it.
name: NAME
publish_to: none
environment:
  sdk: ^3.7.0
