#include "instance/thread_level.hpp"

#include "core/base/error.hpp"

namespace tessera {
namespace {

struct Level {
  int value;
  const char* name;
};

constexpr Level levels[] = {{MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
                            {MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
                            {MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
                            {MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"}};

constexpr const char* choices = "MPI_THREAD_SINGLE, _FUNNELED, _SERIALIZED or _MULTIPLE";

}  // namespace

const char* name_of_thread_level(int level) {
  for (const Level& known : levels)
    if (known.value == level) return known.name;
  fail(MPI_ERR_ARG, "required is {}, but must be {}", level, choices);
}

int thread_level_named(std::string_view name) {
  for (const Level& known : levels)
    if (known.name == name) return known.value;
  fail(MPI_ERR_INFO_VALUE, "the info key thread_level is \"{}\", but must be {}", name, choices);
}

}  // namespace tessera
