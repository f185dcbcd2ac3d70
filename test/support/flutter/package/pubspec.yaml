name: flutter
description: The few parts of Flutter's framework that its compiler and tool look for by name.
environment:
  sdk: ^3.9.0
dependencies:
  sky_engine:
    sdk: flutter
