// Loads a snapshot library, discards its data as the VM does, and prints the data.
// It includes no header and needs no start files, so it links for any CPU against libc.so.6 alone.
//
// LIBRARY       an ELF library for dlopen; or, with FIXUPS, a Mach-O library laid out as in memory
// FIXUPS        lines of "address symbol" to bind, "address +" to slide, and "address !" to call
// SYMBOL, SIZE  the data to print: a name for ELF, an address for Mach-O
// FAULT         "memory": the loader's first choice fails; "all": so does its fallback;
//               "ignored": its first choice does nothing and reports success, which leaves plain zero-fill

typedef __SIZE_TYPE__ size_t;
void *dlopen(const char *, int), *dlsym(void *, const char *), *fopen(const char *, const char *);
char *dlerror(void), *getenv(const char *), *strcat(char *, const char *), *strcpy(char *, const char *);
int strcmp(const char *, const char *), madvise(void *, size_t, int), fscanf(void *, const char *, ...);
int dprintf(int, const char *, ...);
size_t fread(void *, size_t, size_t, void *), strlen(const char *);
unsigned long strtoul(const char *, char **, int);
long write(int, const void *, size_t);
void exit(int);

#define RTLD_NEXT ((void *)-1)
enum { RTLD_NOW = 2, MAP_SHARED = 1, MAP_PRIVATE = 2, MAP_ANONYMOUS = 0x20, MADV_DONTNEED = 4 };

static int fault(const char *name) { return getenv("FAULT") && strcmp(getenv("FAULT"), name) == 0; }

// The loader's calls land here first.
void *mmap(void *address, size_t size, int protection, int flags, int file, long offset) {
  if (flags & MAP_SHARED) {
    if (fault("all") || (flags & MAP_ANONYMOUS && fault("memory"))) return (void *)-1;
    if (fault("ignored")) return address;
  }
  return ((__typeof__(mmap) *)dlsym(RTLD_NEXT, "mmap"))(address, size, protection, flags, file, offset);
}

// What Android and Darwin have and glibc lacks, or does differently.
void android_set_abort_message(const char *message) { dprintf(2, "tombstone: %s", message); }

static char *wired;
static size_t wired_size;

int mlock(void *address, size_t size) {
  if (fault("memory") || fault("all")) return -1;
  if (!fault("ignored")) wired = address, wired_size = size;
  return 0;
}

size_t confstr(int name, char *value, size_t size) {
  return name == 65537 ? strlen(strcat(strcpy(value, getenv("TMPDIR")), "/")) + 1 : 0;
}

size_t strlcat(char *to, const char *from, size_t size) { return strlen(strcat(to, from)); }

static char *load_elf(void) {
  void *library = dlopen(getenv("LIBRARY"), RTLD_NOW);
  if (!library) dprintf(2, "%s\n", dlerror()), exit(1);
  return dlsym(library, getenv("SYMBOL"));
}

static char *load_macho(void) {
  enum { ROOM = 64 << 20, PAGE = 0x4000 };
  char *base = mmap(0, ROOM + PAGE, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  base += -(size_t)base % PAGE;
  fread(base, 1, ROOM, fopen(getenv("LIBRARY"), "r"));
  void *zlib = dlopen("libz.so.1", RTLD_NOW), *fixups = fopen(getenv("FIXUPS"), "r");
  unsigned long address;
  char name[64];
  while (fscanf(fixups, "%lx %63s", &address, name) == 2) {
    char **slot = (char **)(base + address);
    if (name[0] == '+') *slot += (size_t)base;
    else if (name[0] == '!') ((void (*)(void))slot)();
    else *slot = dlsym(0, name) ?: dlsym(zlib, name);
  }
  return base + strtoul(getenv("SYMBOL"), 0, 10);
}

#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
void _start(void) {
  char *data = getenv("FIXUPS") ? load_macho() : load_elf();
  size_t size = strtoul(getenv("SIZE"), 0, 10);
  char *page = data - (size_t)data % 4096;
  // Darwin's madvise skips wired pages. Linux's has no such rule, so it is applied here.
  int is_wired = wired <= page && data + size <= wired + wired_size;
  if (!is_wired && madvise(page, data + size - page, MADV_DONTNEED) != 0) dprintf(2, "madvise failed\n"), exit(1);
  for (long done; size > 0; data += done, size -= done) {
    if ((done = write(1, data, size)) < 0) exit(1);
  }
  exit(0);
}
