// Fails unless the library can be opened at run time, and stays in memory once it is closed.

#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char** argv) {
  void* library = dlopen(argv[argc - 1], RTLD_NOW);
  if (library == NULL || dlsym(library, "frieze_version") == NULL) return 1;
  dlclose(library);
  return dlopen(argv[argc - 1], RTLD_NOW | RTLD_NOLOAD) == NULL ? 2 : 0;
}
