// What can be found out about the object of the program in which an address lies.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tessera::check {

struct MemoryObject {
  std::string description;  // As in "a heap block" or "the variable cells".
  std::uintptr_t end;
  // Of a variable that is a number or an array of numbers; otherwise TESSERA_ELEMENT_OTHER.
  std::uint32_t element_kind = 0;
  std::int64_t element_size = 0;
  std::string element_name{};
};

// heap.cpp: a block from glibc's malloc. Its end includes what malloc has added.
std::optional<MemoryObject> heap_block_at(std::uintptr_t address);

// variables.cpp: a variable on this thread's stack, or a static one.
std::optional<MemoryObject> variable_at(std::uintptr_t address);

}  // namespace tessera::check
