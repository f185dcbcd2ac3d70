/** For each kind: the loader's files in resources/compress, its own flags, and what it calls in libz and libc. */
export const LOADERS = {
  fast: { files: ["loader.c"], flags: [], zlib: ["uncompress"], libc: [] },
  small: {
    files: ["loader.c", "small.h", "lzma.h"],
    flags: ["-DDART_BUILD_SMALL"],
    zlib: ["crc32"],
    libc: ["free", "malloc"],
  },
} as const;
