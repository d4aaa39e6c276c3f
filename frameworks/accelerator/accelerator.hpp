// The accelerator framework: notices that the program has loaded a device's driver, and then tells that
// device's memory from the host's.
#pragma once

#include <tessera/accelerator.h>
#include <tessera/services.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace tessera::accelerator {

struct Memory : tessera_memory {
  explicit operator bool() const { return kind != 0; }  // False for the host's.

  // How many bytes of the allocation lie at the address and beyond it.
  std::size_t room_at(const void* address) const {
    const auto offset = reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
    return offset < bytes ? bytes - offset : 0;
  }
};

// Keeps the services for later, so that start-up loads no component.
void set_services(const tessera_services& services);

// Whether the program has loaded a driver. The caller is in a call, whose locks this may widen.
bool has_driver();

// A word that is 0 for as long as `has_driver` would stay false. Null if there is none, so that each call
// has to ask.
const std::uintptr_t* word_to_watch();

// What follows needs no lock.

// What `has_driver` has last said. While that is false, all memory counts as the host's.
bool is_serving();
Memory memory_at(const void* address);

// A failure of the driver has the class MPI_ERR_BUFFER. Requests keep only the class, so the latest text is
// kept here. It is empty if there has been none.
[[noreturn]] void fail_with(std::string text);
void note_failure(std::string text);
std::string latest_failure();

// For --explain.
void explain_once(std::string_view text);

// For this folder: the functions of the component that serves, and the check of their results.
const tessera_accelerator& driver();
void require(const char* failure);

}  // namespace tessera::accelerator
