#include "core/mca/warnings.hpp"

#include <utility>
#include <vector>

#include "core/base/immortal.hpp"
#include "core/os/messages.hpp"

namespace tessera::mca {
namespace {

bool released = false;

std::vector<std::string>& waiting() {
  static Immortal<std::vector<std::string>> texts;
  return *texts;
}

}  // namespace

void warn_once(std::string text) {
  if (released) {
    say_once(text);
  } else {
    waiting().push_back(std::move(text));
  }
}

void warn_of_faults(const Plugin& plugin) {
  for (const std::string& fault : plugin.faults()) warn_once(fmt::format("passing over {}.", fault));
}

void release_warnings() {
  released = true;
  for (const std::string& text : std::exchange(waiting(), {})) say_once(text);
}

}  // namespace tessera::mca
