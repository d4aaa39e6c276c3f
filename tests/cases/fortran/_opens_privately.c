/* Opens each library with RTLD_LOCAL, as Python does, and has it use Fortran's sentinels. It links no MPI
 * itself. */
#include <dlfcn.h>
#include <stdio.h>

static int call(const char* path, const char* name) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) return puts(dlerror());
  return ((int (*)(void))dlsym(library, name))();
}

int main(int argc, char** argv) {
  int faults = call(argv[1], "begin");
  for (int place = 1; place < argc; ++place) {
    const int fault = call(argv[place], "use_sentinels");
    if (fault != 0) printf("fault %d in %s\n", fault, argv[place]);
    faults += fault;
  }
  return faults + call(argv[1], "finish") != 0;
}
