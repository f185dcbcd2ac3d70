/// A binary heap that gives back its smallest item first.
final class Heap<T> {
  Heap(this._compare);

  final Comparator<T> _compare;
  final _items = <T>[];

  bool get isNotEmpty => _items.isNotEmpty;

  void add(T item) {
    _items.add(item);
    for (var at = _items.length - 1; at > 0 && _order((at - 1) ~/ 2, at);) {
      at = (at - 1) ~/ 2;
    }
  }

  T removeFirst() {
    final first = _items.first;
    _items.first = _items.last;
    _items.removeLast();
    for (var at = 0, child = 1; child < _items.length; child = 2 * at + 1) {
      final right = child + 1;
      if (right < _items.length && _compare(_items[right], _items[child]) < 0) {
        child = right;
      }
      if (!_order(at, child)) break;
      at = child;
    }
    return first;
  }

  /// Puts the smaller of the two in the parent's place, and tells whether that moved them.
  bool _order(int parent, int child) {
    final (above, below) = (_items[parent], _items[child]);
    if (_compare(above, below) <= 0) return false;
    _items[parent] = below;
    _items[child] = above;
    return true;
  }
}
