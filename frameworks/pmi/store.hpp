// The launcher's store, for any thread and for values of any length and content.
#pragma once

#include <tessera/pmi.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "frameworks/pmi/pieces.hpp"

namespace tessera::pmi {

// Its operations throw an Error if the launcher refuses them or is gone.
class Store {
 public:
  // A script may run several MPI programs in turn. Those of different rounds share no key.
  Store(const tessera_pmi& component, const tessera_pmi_job& job, std::uint32_t round);

  // A key belongs to the rank that puts it, and is put only once.
  void put(std::string_view key, std::string_view value);
  void fence();
  // All ranks call this between their puts and the gets that need them. It is a fence unless gets wait.
  void commit();
  std::optional<std::string> get(int rank, std::string_view key);

  // True for only the first process of the job to ask, as far as the launcher can tell.
  bool is_first(std::uint64_t subject);

 private:
  void require_store() const;
  std::string key_of_piece(std::string_view key, std::size_t piece) const;

  const tessera_pmi& component_;
  std::size_t longest_key_;
  PieceLimits limits_;
  bool gets_wait_;
  std::uint32_t round_;
  std::mutex mutex_;
};

}  // namespace tessera::pmi
