/* The little of CUDA that the cases need, for C and Fortran. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void* function(const char* name) { return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name); }

static void require(int result) {
  if (result == 0) return;
  printf("the driver gives %d\n", result);
  exit(1);
}

void copy_ints(void* to, const void* from, int count) {
  require(((int (*)(void*, const void*, size_t))function("cuMemcpy"))(to, from, count * sizeof(int)));
}

void* ints_on_device(const int* values, int count) {
  void* context = NULL;
  void* memory = NULL;
  require(((int (*)(unsigned))function("cuInit"))(0));
  require(((int (*)(void**, int))function("cuDevicePrimaryCtxRetain"))(&context, 0));
  require(((int (*)(void*))function("cuCtxSetCurrent"))(context));
  require(((int (*)(void**, size_t))function("cuMemAlloc_v2"))(&memory, count * sizeof(int)));
  copy_ints(memory, values, count);
  return memory;
}
