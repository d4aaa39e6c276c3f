// The services that ranks have published, for all jobs.
#pragma once

#include <map>

#include "tools/mpiexec/tree/protocol.hpp"

namespace tessera::launcher {

class NameTable {
 public:
  static bool takes(const Request& request) {
    return request.kind >= TESSERA_REQUEST_PUBLISH && request.kind <= TESSERA_REQUEST_LOOK_UP;
  }

  // Returns the value of the reply, or nothing if the request fails.
  std::optional<std::string> serve(const Request& request) {
    const std::string service = request.value.substr(0, request.value.find('\0'));
    std::string port = request.value.substr(std::min(service.size() + 1, request.value.size()));
    const auto found = entries_.find(service);
    if ((found == entries_.end()) != (request.kind == TESSERA_REQUEST_PUBLISH)) return std::nullopt;

    if (request.kind == TESSERA_REQUEST_LOOK_UP) return found->second.port;
    if (request.kind == TESSERA_REQUEST_PUBLISH)
      entries_[service] = {std::move(port), request.asker};
    else if (found->second.port == port)
      entries_.erase(found);
    else
      return std::nullopt;
    return "";
  }

  // For a rank or job that has ended: its ports are closed, and another may publish the same names.
  void withdraw_those_of(RankId rank) {
    std::erase_if(entries_, [&](const auto& entry) { return entry.second.publisher == rank; });
  }
  void withdraw_those_of(JobNumber job) {
    std::erase_if(entries_, [&](const auto& entry) { return entry.second.publisher.job == job; });
  }

 private:
  struct Entry {
    std::string port;
    RankId publisher;
  };

  std::map<std::string, Entry> entries_;
};

}  // namespace tessera::launcher
