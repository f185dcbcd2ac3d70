// Strings and constants like these live in the snapshot's data, which is what gets compressed.
const numerals = {
  'M': 1000, 'CM': 900, 'D': 500, 'CD': 400, //
  'C': 100, 'XC': 90, 'L': 50, 'XL': 40,
  'X': 10, 'IX': 9, 'V': 5, 'IV': 4, 'I': 1,
};

String roman(int number) {
  final text = StringBuffer();
  for (final MapEntry(key: numeral, :value) in numerals.entries) {
    text.write(numeral * (number ~/ value));
    number %= value;
  }
  return '$text';
}

void main(List<String> args) {
  for (final number in args.isEmpty ? [1994] : args.map(int.parse)) {
    print('$number is ${roman(number)}');
  }
}
