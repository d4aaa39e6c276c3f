#include "info/memory_kinds.hpp"

#include <tessera/abi.h>
#include <tessera/accelerator.h>

#include <algorithm>
#include <map>

#include "core/base/immortal.hpp"
#include "core/base/text.hpp"
#include "core/mca/framework.hpp"
#include "core/mca/parameters.hpp"

namespace tessera {
namespace {

constexpr const char* usual_kinds = "mpi,system";
constexpr const char* assertion_key = "mpi_assert_memory_alloc_kinds";

const Param<const char*> launch_request{"mpi_memory_alloc_kinds", usual_kinds,
                                        "The kinds of memory that the program asks to pass to MPI"};

std::map<std::uint32_t, std::string>& session_requests() {
  static Immortal<std::map<std::uint32_t, std::string>> by_session;
  return *by_session;
}

bool is_restrictor_of_mpi(std::string_view name) {
  return name == "alloc_mem" || name == "win_allocate" || name == "win_allocate_shared";
}

bool is_restrictor_of_accelerator(std::string_view name) {
  return name == "device" || name == "host" || name == "managed";
}

std::string_view without_restrictors(std::string_view kind) { return kind.substr(0, kind.find(':')); }

bool is_supported(std::string_view kind) {
  if (kind == "mpi" || kind == "system") return true;
  if (mca::remove_prefix(kind, "mpi:"))
    return std::ranges::all_of(mca::split(kind, ':'), is_restrictor_of_mpi);
  const std::string_view name = without_restrictors(kind);
  return std::ranges::count(usable_accelerators(), name) > 0 &&
         (name == kind ||
          std::ranges::all_of(mca::split(kind.substr(name.size() + 1), ':'), is_restrictor_of_accelerator));
}

bool is_host_memory(std::string_view kind) {
  const std::string_view name = without_restrictors(kind);
  return name == "mpi" || name == "system" || kind.substr(name.size()) == ":host";
}

}  // namespace

std::vector<std::string> usable_accelerators() {
  return Framework{"accelerator", TESSERA_ACCELERATOR_VERSION}.usable();
}

std::string memory_kinds_requested_at_launch() {
  return std::string{*launch_request}.substr(0, MPI_MAX_INFO_VAL - 1);
}

void request_memory_kinds(std::uint32_t session, std::string_view kinds) {
  session_requests()[session] = kinds;
}

void forget_memory_kinds(std::uint32_t session) { session_requests().erase(session); }

std::string memory_kinds_of(std::uint32_t session) {
  const auto own = session_requests().find(session);
  const std::string request = own != session_requests().end() ? own->second : *launch_request;
  std::string kinds = usual_kinds;
  for (const std::string& name : usable_accelerators()) kinds.append(",").append(name);
  for (const std::string_view kind : mca::items(request, ",")) {
    const bool is_new = std::ranges::count(mca::items(kinds, ","), kind) == 0;
    if (is_new && is_supported(kind) && kinds.size() + kind.size() + 1 < MPI_MAX_INFO_VAL)
      kinds.append(",").append(kind);
  }
  return kinds;
}

void take_memory_assertion(const KeyValues& given, KeyValues& kept) {
  const auto kinds = given.get(assertion_key);
  if (kinds && std::ranges::all_of(mca::items(*kinds, ","), is_supported)) kept.set(assertion_key, *kinds);
}

bool asserts_host_memory(const KeyValues& hints) {
  const auto kinds = hints.get(assertion_key);
  return kinds && !kinds->empty() && std::ranges::all_of(mca::items(*kinds, ","), is_host_memory);
}

}  // namespace tessera
