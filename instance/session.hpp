#pragma once

#include <optional>
#include <string>

#include "core/base/number_pool.hpp"
#include "engine/objects/error/error_handler.hpp"
#include "info/key_values.hpp"
#include "instance/instance.hpp"

namespace tessera {

class Session : public Object {
 public:
  static constexpr HandleKind<MPI_Session> handles{0x120, 0x120, MPI_ERR_SESSION, "session",
                                                   "MPI_SESSION_NULL"};

  // Reads the hints "thread_level", "name" and "mpi_memory_alloc_kinds".
  Session(const KeyValues& hints, const ErrorHandler& handler);

  // Groups and communicators know their session by this.
  std::uint32_t number() const { return static_cast<std::uint32_t>(number_.value()); }
  KeyValues hints_in_effect() const;

  void finalize();

  // How error messages name the session with that number.
  static std::string describe(std::uint32_t number);

  Ref<const ErrorHandler> error_handler;

 private:
  int thread_level_;
  PooledNumber number_;
  std::optional<Instance> instance_;
};

}  // namespace tessera
