export 'dart:ui' show Color, DartPluginRegistrant;

export 'foundation.dart';
export 'src/widgets/framework.dart';
export 'src/widgets/icon_data.dart';
export 'src/widgets/widget_inspector.dart';
