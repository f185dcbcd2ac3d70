// Decodes a raw LZMA stream with lc=3, lp=0 and pb=2 into one buffer, which is also the dictionary.
//
// Every read and write is checked, so a damaged stream can only fail or give wrong bytes. The caller's checksum finds those.

enum {
  LZMA_STATES = 12,
  // The states below this one follow a literal.
  LZMA_AFTER_MATCH = 7,
  LZMA_POSITIONS = 4,
  LZMA_ONE = 1 << 11,
  LZMA_ADAPT_SHIFT = 5,
};

// The chance, out of LZMA_ONE, that the next bit is 0.
typedef unsigned short lzma_chance;

typedef struct {
  lzma_chance is_over_8, is_over_16;
  lzma_chance up_to_8[LZMA_POSITIONS][8], up_to_16[LZMA_POSITIONS][8], longer[256];
} lzma_lengths;

typedef struct {
  lzma_chance is_match[LZMA_STATES][LZMA_POSITIONS];
  lzma_chance is_repeat[LZMA_STATES];
  lzma_chance is_older[3][LZMA_STATES];
  lzma_chance is_long[LZMA_STATES][LZMA_POSITIONS];
  lzma_chance distance_slot[4][64], near_distance[115], far_distance[16];
  lzma_lengths match_length, repeat_length;
  lzma_chance literal[8][3 * 256];
} lzma_model;

typedef struct {
  const unsigned char *bytes;
  // `next` runs past `size` if the stream is cut short. Zeros are read from there on.
  size_t next, size;
  unsigned range, code;
} lzma_reader;

// The reader must stay in registers.
#define LZMA_INLINE static inline __attribute__((always_inline))

LZMA_INLINE void lzma_shift(lzma_reader *in) {
  in->code = in->code << 8 | (__builtin_expect(in->next < in->size, 1) ? in->bytes[in->next] : 0);
  in->next++;
}

LZMA_INLINE void lzma_refill(lzma_reader *in) {
  if (in->range >= 1 << 24) return;
  in->range <<= 8;
  lzma_shift(in);
}

// A bit that the decoder branches on.
LZMA_INLINE int lzma_flag(lzma_reader *in, lzma_chance *chance) {
  lzma_refill(in);
  unsigned bound = in->range / LZMA_ONE * *chance;
  if (in->code < bound) {
    in->range = bound;
    *chance += (LZMA_ONE - *chance) >> LZMA_ADAPT_SHIFT;
    return 0;
  }
  in->range -= bound;
  in->code -= bound;
  *chance -= *chance >> LZMA_ADAPT_SHIFT;
  return 1;
}

// A bit of a number, as 0 or all ones. It is decoded without a branch, because the CPU cannot predict it.
// `old` is the value of `chance`.
LZMA_INLINE unsigned lzma_mask(lzma_reader *in, lzma_chance *chance, unsigned old) {
  lzma_refill(in);
  unsigned bound = in->range / LZMA_ONE * old, if_one = -(unsigned)(in->code >= bound);
  in->code -= bound & if_one;
  in->range = bound ^ ((bound ^ (in->range - bound)) & if_one);
  // After a 0 this is old + ((LZMA_ONE - old) >> 5), and after a 1 it is old - (old >> 5).
  *chance = old - ((int)(old - ((LZMA_ONE - 31) & ~if_one)) >> LZMA_ADAPT_SHIFT);
  return if_one;
}

LZMA_INLINE unsigned lzma_bit(lzma_reader *in, lzma_chance *chance) { return -lzma_mask(in, chance, *chance); }

// A number, highest bit first. `tree` has 1 << bits entries.
LZMA_INLINE unsigned lzma_number(lzma_reader *in, lzma_chance *tree, unsigned bits) {
  unsigned node = 1, chance = tree[1];
  for (unsigned count = 1; count < bits; count++) {
    // Both branches of the tree are loaded while the bit is still being decoded.
    unsigned left = tree[2 * node], right = tree[2 * node + 1];
    unsigned if_one = lzma_mask(in, tree + node, chance);
    node = 2 * node - if_one;
    chance = left ^ ((left ^ right) & if_one);
  }
  return 2 * node - lzma_mask(in, tree + node, chance) - (1u << bits);
}

LZMA_INLINE unsigned lzma_length(lzma_reader *in, lzma_lengths *model, unsigned position) {
  if (!lzma_flag(in, &model->is_over_8)) return 2 + lzma_number(in, model->up_to_8[position], 3);
  if (!lzma_flag(in, &model->is_over_16)) return 10 + lzma_number(in, model->up_to_16[position], 3);
  return 18 + lzma_number(in, model->longer, 8);
}

// One less than how far back a match starts.
LZMA_INLINE unsigned lzma_distance(lzma_reader *in, lzma_model *model, unsigned length) {
  unsigned slot = lzma_number(in, model->distance_slot[length < 5 ? length - 2 : 3], 6);
  if (slot < 4) return slot;
  unsigned bits = slot / 2 - 1, distance = (2 | (slot & 1)) << bits;
  lzma_chance *tree = slot < 14 ? model->near_distance + (distance - slot) : model->far_distance;
  // All but the last four bits of a far distance are as likely to be 0 as 1.
  for (; slot >= 14 && bits > 4; bits--) {
    lzma_refill(in);
    in->range /= 2;
    unsigned if_one = -(unsigned)(in->code >= in->range);
    in->code -= in->range & if_one;
    distance += 1u << (bits - 1) & if_one;
  }
  for (unsigned count = 0, node = 1; count < bits; count++) {
    unsigned bit = lzma_bit(in, tree + node);
    node = 2 * node + bit;
    distance += bit << count;
  }
  return distance;
}

// The literal after a match. Until it differs from the byte that would have continued the match, that byte picks the tree.
LZMA_INLINE unsigned char lzma_literal_after_match(lzma_reader *in, lzma_chance *trees, unsigned expected) {
  unsigned node = 1;
  for (unsigned agrees = 256; node < 256;) {
    expected <<= 1;
    unsigned bit = lzma_bit(in, trees + agrees + (expected & agrees) + node);
    node = 2 * node + bit;
    agrees &= expected ^ (bit - 1);
  }
  return (unsigned char)node;
}

// Returns whether the stream gave `size` bytes. `model` is working memory.
static int lzma_decode(unsigned char *out, size_t size, const unsigned char *stream, size_t stream_size, lzma_model *model) {
  for (size_t at = 0; at < sizeof *model / sizeof(lzma_chance); at++) ((lzma_chance *)model)[at] = LZMA_ONE / 2;
  lzma_reader in = {stream, 0, stream_size, ~0u, 0};
  for (int count = 0; count < 5; count++) lzma_shift(&in);

  // The last four distances, the latest first. Each was checked against `at` when it was new.
  unsigned recent0 = 0, recent1 = 0, recent2 = 0, recent3 = 0;
  unsigned state = 0;
  size_t at = 0;
  while (at < size && in.next <= in.size) {
    unsigned position = at % LZMA_POSITIONS, length;
    int after_match = state >= LZMA_AFTER_MATCH;
    if (!lzma_flag(&in, &model->is_match[state][position])) {
      lzma_chance *trees = model->literal[at ? out[at - 1] >> 5 : 0];
      out[at] = after_match ? lzma_literal_after_match(&in, trees, out[at - recent0 - 1]) : lzma_number(&in, trees, 8);
      at++;
      state = state < 4 ? 0 : state < 10 ? state - 3 : state - 6;
      continue;
    }

    int is_repeat = lzma_flag(&in, &model->is_repeat[state]);
    if (!is_repeat) {
      recent3 = recent2, recent2 = recent1, recent1 = recent0;
    } else if (lzma_flag(&in, &model->is_older[0][state])) {
      unsigned chosen = recent1;
      if (lzma_flag(&in, &model->is_older[1][state])) {
        chosen = recent2;
        if (lzma_flag(&in, &model->is_older[2][state])) chosen = recent3, recent3 = recent2;
        recent2 = recent1;
      }
      recent1 = recent0, recent0 = chosen;
    } else if (!lzma_flag(&in, &model->is_long[state][position])) {
      if (recent0 >= at) return 0;
      out[at] = out[at - recent0 - 1];
      at++;
      state = after_match ? 11 : 9;
      continue;
    }
    length = lzma_length(&in, is_repeat ? &model->repeat_length : &model->match_length, position);
    if (!is_repeat) recent0 = lzma_distance(&in, model, length);
    state = is_repeat ? (after_match ? 11 : 8) : (after_match ? 10 : 7);

    if (recent0 >= at || length > size - at) return 0;
    // Byte by byte, because a match may overlap what it writes.
    for (size_t end = at + length; at < end; at++) out[at] = out[at - recent0 - 1];
  }
  return at == size && in.next <= in.size;
}
