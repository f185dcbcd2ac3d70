import 'package:tap_analytics/widgets.dart';

void main() {
  final pay = Button(onPressed: () => print('paid'));
  final disabled = Button(onPressed: null);
  final tabs = Tabs(onTap: (index) => print('tab $index'));

  pay.onPressed!();
  print('disabled: ${disabled.onPressed == null}');
  tabs.onTap(2);
}
