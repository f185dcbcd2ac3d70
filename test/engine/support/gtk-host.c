// Starts an app as Flutter's Linux runner does: in a GTK window, with its library mapped by Dart's own loader.
// Usage: gtk-host <libapp.so> <flutter_assets> <icudtl.dat>
#include <stddef.h>

// Declared here, so that the build needs neither GTK's headers nor the engine's.
void gtk_init(int *argc, char ***argv);
void *gtk_window_new(int type);
void gtk_container_add(void *container, void *child);
void gtk_widget_realize(void *widget);
void gtk_main(void);
void *fl_dart_project_new(void);
void fl_dart_project_set_aot_library_path(void *project, const char *path);
void fl_dart_project_set_assets_path(void *project, const char *path);
void fl_dart_project_set_icu_data_path(void *project, const char *path);
void *fl_view_new(void *project);

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  gtk_init(NULL, NULL);
  void *project = fl_dart_project_new();
  fl_dart_project_set_aot_library_path(project, argv[1]);
  fl_dart_project_set_assets_path(project, argv[2]);
  fl_dart_project_set_icu_data_path(project, argv[3]);
  void *view = fl_view_new(project);
  gtk_container_add(gtk_window_new(0), view);
  // This starts the engine. The runner shows its window only once there is a frame.
  gtk_widget_realize(view);
  gtk_main();
}
