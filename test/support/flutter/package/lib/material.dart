import 'widgets.dart';

export 'widgets.dart';

@staticIconProvider
abstract final class Icons {
  static const add = IconData(0xe047, fontFamily: 'MaterialIcons');
  static const home = IconData(0xe318, fontFamily: 'MaterialIcons');
  static const star = IconData(0xe5f9, fontFamily: 'MaterialIcons');
}
