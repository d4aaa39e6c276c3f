#include <tessera/component.hpp>

using namespace tessera::plugin;

namespace {

enum class Shape { ring, tree };

const Param<Bytes> limit{"limit", 4_KiB, "A size"};
const Param<Shape> shape{"shape", Shape::tree, "A choice", {.choices = "ring,tree"}};
const Param<bool> eager{"eager", false, "A switch"};
const Param<const char*> label{"label", "none", "A text"};

int open() {
  warn("%s=%zu shape=%d eager=%d label=%s", limit.full_name(), *limit, static_cast<int>(*shape), *eager,
       *label);
  return MPI_SUCCESS;
}

}  // namespace

TESSERA_COMPONENT(.framework = "demo", .interface_version = 1, .name = "stranger",
                  .description = "Built elsewhere", .priority = 5, .interface = "none", .open = open)
