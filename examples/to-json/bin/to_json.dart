import 'dart:convert';

import 'package:to_json/order.dart';

void main() {
  final order = Order(7, [Item('tea', 300)]);
  print(order.toJson().keys);
  print(jsonEncode(order));
}
