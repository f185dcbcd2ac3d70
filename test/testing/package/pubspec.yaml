name: test
description: A stand-in for package:test, which cannot be installed without a network.
version: 1.31.0
environment:
  sdk: ^3.6.0
