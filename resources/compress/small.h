// Decodes the payload of `--compression small`. src/snapshot/compression/small.ts writes it, and describes it.

#include "lzma.h"

typedef struct {
  unsigned checksum, table_offset, table_rows;
  unsigned char lzma[];
} small_stream;

unsigned long crc32(unsigned long checksum, const unsigned char *bytes, unsigned size);

typedef struct {
  unsigned code, stack_map;
} table_row;

// src/snapshot/compression/offset-table.ts describes this.
static void from_steps(table_row *table, unsigned rows) {
  const unsigned is_step = 1u << 31, look_back = 16;
  for (unsigned row = 1; row < rows; row++) {
    table[row].code += table[row - 1].code;
    if (table[row].stack_map < is_step) continue;
    unsigned highest = 0;
    for (unsigned at = row > look_back ? row - look_back : 0; at < row; at++) {
      if (table[at].stack_map > highest) highest = table[at].stack_map;
    }
    table[row].stack_map += highest - is_step;
  }
}

// Returns whether `out`, which is aligned to 4 bytes, now holds the `size` bytes that were compressed.
static int decode_small(unsigned char *out, unsigned size, const small_stream *stream, unsigned stream_size, lzma_model *model) {
  if (stream_size < sizeof *stream) return 0;
  unsigned offset = stream->table_offset, rows = stream->table_rows;
  if (offset % 4 != 0 || offset > size || rows > (size - offset) / sizeof(table_row)) return 0;
  if (!lzma_decode(out, size, stream->lzma, stream_size - sizeof *stream, model)) return 0;
  from_steps((table_row *)(out + offset), rows);
  return crc32(0, out, size) == stream->checksum;
}
