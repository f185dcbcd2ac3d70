// Starts an app as Android does: the engine is told the library's name, opens it with the system's loader, and
// looks up the snapshot's symbols. It needs no display.
// Usage: symbol-host <libapp.so> <flutter_assets> <icudtl.dat>
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

// The leading fields of two structs of Flutter's embedder API, whose layout is stable.
typedef struct {
  int type;
  size_t size;
  bool (*present)(void *user, const void *pixels, size_t row_bytes, size_t height);
} Renderer;

typedef struct {
  size_t size;
  const char *assets, *unused[2], *icu_data;
  int argc;
  const char **argv;
} Project;

enum { API_VERSION = 1, SOFTWARE_RENDERER = 1 };

void *fl_view_new(void *project);

static bool present(void *user, const void *pixels, size_t row_bytes, size_t height) { return true; }

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  // The GTK engine does not export the embedder API. The build defines RUN_OFFSET from its symbol table.
  Dl_info engine_file;
  dladdr(fl_view_new, &engine_file);
  int (*run)(size_t, Renderer *, Project *, void *, void **) = (void *)((char *)engine_file.dli_fbase + RUN_OFFSET);

  char *library;
  if (asprintf(&library, "--aot-shared-library-name=%s", argv[1]) < 0) return 2;
  Renderer renderer = {SOFTWARE_RENDERER, sizeof(Renderer) - sizeof(size_t), present};
  Project project = {
      .size = sizeof(Project), .assets = argv[2], .icu_data = argv[3], .argc = 2, .argv = (const char *[]){argv[0], library}};
  void *engine;
  if (run(API_VERSION, &renderer, &project, NULL, &engine) != 0) return 1;
  for (;;) pause();
}
