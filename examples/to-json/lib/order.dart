import 'serializable.dart';

class Entity {
  Entity(this.id);
  final int id;
}

@serializable
class Item {
  Item(this.name, this.cents);
  final String name;
  late final int cents;
}

@serializable
class Order extends Entity {
  Order(super.id, this.items);
  final List<Item> items;
  final _created = DateTime.now();

  Duration get age => DateTime.now().difference(_created);

  Map<String, Object?> toJson() => throw UnimplementedError();
}
