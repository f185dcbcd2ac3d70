// Runs the loader's decoder on each record of standard input: the data's size, the stream's size, then the stream.
// For each it prints "ok" or "refused". Every buffer has its exact size, so that a sanitizer sees any step outside.
#include <stdio.h>
#include <stdlib.h>

#include "small.h"

int main(void) {
  unsigned sizes[2];
  while (fread(sizes, sizeof sizes, 1, stdin) == 1) {
    unsigned char *out = malloc(sizes[0]);
    void *stream = malloc(sizes[1]);
    lzma_model *model = malloc(sizeof *model);
    if (fread(stream, 1, sizes[1], stdin) != sizes[1]) return 1;
    puts(decode_small(out, sizes[0], stream, sizes[1], model) ? "ok" : "refused");
    free(out), free(stream), free(model);
  }
  return 0;
}
