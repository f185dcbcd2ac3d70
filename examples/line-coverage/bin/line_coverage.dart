import 'package:line_coverage/prices.dart';

void main() {
  print(total([300, 400, 50]));
}
