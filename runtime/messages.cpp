#include "runtime/messages.hpp"

#include "core/base/hash.hpp"
#include "core/mca/host_services.hpp"
#include "runtime/job.hpp"
#include "runtime/membership.hpp"

namespace tessera {

bool is_first_to_say(std::string_view text) {
  if (!runtime::connected()) return true;
  runtime::Membership& member = runtime::member();
  return member.memory.first_to_say(text) &&
         (!member.uses_store() || runtime::launcher().is_first(stable_hash(text)));
}

void say_once(std::string_view text) {
  if (is_new_message(text) && is_first_to_say(text)) say(text);
}

void say_and_end_job(std::string_view text) {
  // Not say_once: the rank that came first might be ended by this one before it has written.
  say(text);
  runtime::abort(1);
}

const tessera_host_services& rank_host_services() {
  return mca::HostServices<say_once, say_and_end_job>::table;
}

}  // namespace tessera
