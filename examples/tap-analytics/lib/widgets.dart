// Stand-ins for Flutter's widgets, so that the example runs in a terminal.

class Button {
  const Button({this.onPressed});
  final void Function()? onPressed;
}

class Tabs {
  const Tabs({required this.onTap});
  final void Function(int index) onTap;
}
