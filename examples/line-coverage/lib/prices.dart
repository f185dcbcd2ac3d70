int total(List<int> prices, {bool isMember = false}) {
  var sum = 0;
  for (final price in prices) {
    sum += price;
  }
  if (isMember) {
    sum = sum * 9 ~/ 10;
  }
  return sum;
}

String label(int cents) => '${cents / 100} EUR';
