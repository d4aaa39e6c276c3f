#include "engine/collective/services.hpp"

#include <cstdio>

#include "engine/collective/bcol_table.hpp"
#include "engine/objects/communicator/communicator.hpp"
#include "engine/objects/error/error_codes.hpp"

namespace tessera {
namespace {

coll::Selection& selection_of(const tessera_communicator* communicator) {
  return Communicator::from(*communicator).collectives;
}

std::int64_t agreed(const tessera_communicator* communicator, const char* parameter, std::int64_t otherwise) {
  return selection_of(communicator).agreed().components.value(parameter).value_or(otherwise);
}

const tessera_coll_rule* rule(const tessera_communicator* communicator, std::int32_t index) {
  return selection_of(communicator).agreed().components.rule(index);
}

int start_below(const tessera_coll_module* module, const tessera_coll_call* call, tessera_coll_task** task) {
  int result = MPI_SUCCESS;
  const int error =
      error_class_of([&] { result = selection_of(call->team.communicator).start(*call, task, module); });
  return error != MPI_SUCCESS ? error : result;
}

void describe_communicator(const tessera_communicator* communicator, char* text, std::size_t capacity) try {
  std::snprintf(text, capacity, "%s", Communicator::from(*communicator).describe().c_str());
} catch (const std::bad_alloc&) {
  std::snprintf(text, capacity, "a communicator");
}

void mark_call_site(char* text, std::size_t capacity) try {
  const std::string& mark = mark_of(site_of_call != Site::unknown ? site_of_call : calling_site());
  text[mark.size() < capacity ? mark.copy(text, capacity) : 0] = '\0';
} catch (const std::bad_alloc&) {
  text[0] = '\0';
}

constexpr tessera_coll_services coll_table{
    .size = sizeof coll_table,
    .version = TESSERA_COLL_SERVICES_VERSION,
    .agreed = agreed,
    .start_below = start_below,
    .describe_communicator = describe_communicator,
    .rule = rule,
    .mark_call_site = mark_call_site,
};

}  // namespace

const tessera_coll_services& coll_services() { return coll_table; }
const tessera_bcol_services& bcol_services() { return BcolTable<selection_of>::table; }

}  // namespace tessera
