// One level of a hierarchy, by messages: the algorithms of coll/tuned on some of a communicator's ranks.
#include <tessera/bcol.h>

#include <tessera/algorithms/tuner.hpp>

namespace tessera::p2p {
namespace {

using namespace plugin;

struct Module : Tuner {
  // A bcol declines nothing, and scans may have to be declined.
  static constexpr std::uint32_t operations =
      Tuner::operations & ~operation_set({TESSERA_SCAN, TESSERA_EXSCAN});

  using Tuner::Tuner;
};

constexpr tessera_coll table = coll_table<Module>(TESSERA_COLL_CONCURRENT);

}  // namespace
}  // namespace tessera::p2p

TESSERA_COMPONENT(.framework = "bcol", .interface_version = TESSERA_BCOL_VERSION, .name = "p2p",
                  .description = "One level of a hierarchy, by messages", .priority = 20,
                  .interface = &tessera::p2p::table)
