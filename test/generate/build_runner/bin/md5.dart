import 'dart:convert';
import 'dart:math';
import 'dart:typed_data';

const shifts = [7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21];

/// In base 64. The SDK has no MD5, and the tests have no packages.
String md5(List<int> bytes) {
  final padded = Uint8List((bytes.length + 72) ~/ 64 * 64)..setAll(0, [...bytes, 0x80]);
  final words = padded.buffer.asUint32List();
  words[words.length - 2] = bytes.length * 8;
  final state = Uint32List.fromList([0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476]);
  for (var block = 0; block < words.length; block += 16) {
    var [a, b, c, d] = state;
    for (var i = 0; i < 64; i++) {
      final mixed = [b & c | ~b & d, d & b | ~d & c, b ^ c ^ d, c ^ (b | ~d)][i >> 4];
      final word = words[block + [i, 5 * i + 1, 3 * i + 5, 7 * i][i >> 4] % 16];
      final sum = (a + mixed + word + (sin(i + 1).abs() * 0x100000000).floor()) & 0xffffffff;
      final shift = shifts[(i >> 4) * 4 + i % 4];
      (a, d, c, b) = (d, c, b, (b + (sum << shift | sum >> 32 - shift)) & 0xffffffff);
    }
    for (final (index, value) in [a, b, c, d].indexed) state[index] += value;
  }
  return base64.encode(state.buffer.asUint8List());
}
