#include "core/mca/host_services.hpp"

#include <unistd.h>

#include "core/mca/framework.hpp"

namespace tessera {
namespace {

void say_if_new(std::string_view text) {
  if (is_new_message(text)) say(text);
}

void say_and_exit(std::string_view text) {
  say(text);
  ::_exit(1);
}

}  // namespace

const tessera_host_services& host_services() { return mca::HostServices<say_if_new, say_and_exit>::table; }

}  // namespace tessera
