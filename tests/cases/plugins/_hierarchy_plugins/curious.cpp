// A coll component whose barrier is the two questions of bcol.h. The second is an allreduce, so it does wait.
#include <tessera/bcol.h>

#include <tessera/coll.hpp>

namespace {

using namespace tessera::plugin;

Task ask_about(const char* name, Call call) {
  std::int32_t used = -1;
  Subtask question;
  question.start([&](tessera_coll_task** task) {
    return services().bcol->ask_used(call.raw().team.communicator, call.raw().tag, name, TESSERA_TOPOLOGY_ANY,
                                     &used, task);
  });
  co_await end_of(question);
  warn("%s: requested %d, used %d", name, services().bcol->requested(name), used);
}

Task ask_about_all(Call call) {
  co_await ask_about("sm", call);
  co_await ask_about("p2p", call);
}

struct Module {
  static constexpr std::uint32_t operations = operation_set({TESSERA_BARRIER});
  static Task start(Call call) { return ask_about_all(call); }
};

constexpr tessera_coll table = coll_table<Module>();

}  // namespace

TESSERA_COMPONENT(.framework = "coll", .interface_version = TESSERA_COLL_VERSION, .name = "curious",
                  .description = "Asks which bcols are requested and used", .priority = 90,
                  .interface = &table, .needed_when = "environment:BE_CURIOUS")
