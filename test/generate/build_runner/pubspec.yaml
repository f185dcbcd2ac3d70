name: build_runner
environment:
  sdk: ^3.6.0
