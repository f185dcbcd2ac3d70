// Inflates a Dart snapshot's data as its library is loaded, before the engine looks up any symbol.
//
// This file includes no system header, so that it compiles for any target without an SDK.
// DART_BUILD_SMALL chooses the decoder of `--compression small`.

typedef __SIZE_TYPE__ size_t;

void *mmap(void *address, size_t size, int protection, int flags, int file, long offset);
int mprotect(void *address, size_t size, int protection);
int ftruncate(int file, long size);
int close(int file);
long write(int file, const void *bytes, size_t size);
size_t strlen(const char *text);
__attribute__((noreturn)) void abort(void);

enum { PROT_READ = 1, PROT_WRITE = 2, MAP_SHARED = 1, MAP_FIXED = 0x10 };

// The rest of the library supplies these three.
#pragma GCC visibility push(hidden)
extern const struct {
  char magic[4];
  unsigned version, size, deflated_size;
  unsigned char deflated[];
} dart_build_payload;
// Whole pages of zero-fill memory. The snapshot's data symbols point into them.
extern unsigned char dart_build_data[];
extern const unsigned dart_build_capacity;
#pragma GCC visibility pop

__attribute__((noreturn)) static void fail(const char *message) {
#ifdef __ANDROID__
  // An app's standard error goes nowhere; this reaches logcat and the tombstone.
  void android_set_abort_message(const char *message);
  android_set_abort_message(message);
#endif
  (void)!write(2, message, strlen(message));
  abort();
}

static int map_over_data(int flags, int file) {
  return mmap(dart_build_data, dart_build_capacity, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | flags,
              file, 0) == dart_build_data;
}

// Once it has read the data, the VM calls madvise() to discard it, and expects the pages to come back
// from the library's file. Zero-fill pages would come back as zeros, so they need another backing.
// Each system has one that stays in memory, and a nameless file to fall back on.
#ifdef __APPLE__

int mlock(const void *address, size_t size);
size_t confstr(int name, char *value, size_t size);
size_t strlcat(char *to, const char *from, size_t size);
int mkstemp(char *pattern);
int unlink(const char *path);

// MADV_FREE skips wired pages. It does drop shared anonymous ones.
static int keep_in_memory(void) { return mlock(dart_build_data, dart_build_capacity) == 0; }

static int open_nameless_file(void) {
  enum { CS_DARWIN_USER_TEMP_DIR = 65537 };
  char path[1024];
  if (confstr(CS_DARWIN_USER_TEMP_DIR, path, sizeof path) == 0) return -1;
  if (strlcat(path, "dart-snapshot.XXXXXX", sizeof path) >= sizeof path) return -1;
  int file = mkstemp(path);
  if (file >= 0) unlink(path);
  return file;
}

#else

long syscall(long number, ...);

// MADV_DONTNEED leaves shared pages their contents. On wired ones it fails, and the VM then aborts.
static int keep_in_memory(void) {
  enum { MAP_ANONYMOUS = 0x20 };
  return map_over_data(MAP_ANONYMOUS, -1);
}

// Android's C library has memfd_create() only from Android 11; its kernel has had the call for longer.
static int open_nameless_file(void) {
#if defined(__x86_64__)
  enum { SYS_memfd_create = 319 };
#elif defined(__i386__)
  enum { SYS_memfd_create = 356 };
#elif defined(__arm__)
  enum { SYS_memfd_create = 385 };
#else
  enum { SYS_memfd_create = 279 };
#endif
  enum { MFD_CLOEXEC = 1 };
  return (int)syscall(SYS_memfd_create, "dart-snapshot", (long)MFD_CLOEXEC);
}

#endif

static int keep_in_file(void) {
  int file = open_nameless_file();
  if (file < 0) return 0;
  int mapped = ftruncate(file, dart_build_capacity) == 0 && map_over_data(0, file);
  close(file);
  return mapped;
}

#define NO_MEMORY "dart-build: the system refused memory for the Dart snapshot's data\n"
#define CORRUPT "dart-build: the Dart snapshot's compressed data is corrupt\n"

#ifdef DART_BUILD_SMALL

#include "small.h"

void *malloc(size_t size);
void free(void *memory);

static void decode(void) {
  // A stack frame this large would need a helper from the compiler's runtime on Apple's systems.
  lzma_model *model = malloc(sizeof *model);
  if (!model) fail(NO_MEMORY);
  const small_stream *stream = (const small_stream *)dart_build_payload.deflated;
  if (dart_build_payload.size > dart_build_capacity ||
      !decode_small(dart_build_data, dart_build_payload.size, stream, dart_build_payload.deflated_size, model)) {
    fail(CORRUPT);
  }
  free(model);
}

#else

int uncompress(void *to, unsigned long *to_size, const void *from, unsigned long from_size);

static void decode(void) {
  enum { Z_OK = 0 };
  // zlib checks the stream's Adler-32 checksum.
  unsigned long size = dart_build_capacity;
  if (uncompress(dart_build_data, &size, dart_build_payload.deflated, dart_build_payload.deflated_size) != Z_OK) {
    fail(CORRUPT);
  }
  if (size != dart_build_payload.size) {
    fail("dart-build: the Dart snapshot's data did not inflate to its recorded size\n");
  }
}

#endif

__attribute__((constructor)) static void dart_build_inflate(void) {
  if (!keep_in_memory() && !keep_in_file()) fail(NO_MEMORY);
  decode();
  // Uncompressed data is read-only too. The program is correct without this, so a failure is ignored.
  mprotect(dart_build_data, dart_build_capacity, PROT_READ);
}
