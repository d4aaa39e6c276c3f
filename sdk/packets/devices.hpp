// Whether a network's library is to take the memory of GPUs. The libraries start CUDA as they load their
// support for it, which takes long, and after which a forked child cannot use CUDA.
#pragma once

#include <link.h>

#include <string_view>
#include <tessera/parameter.hpp>

namespace tessera::plugin::packets {

enum class DeviceMemory { automatic, always, never };

inline const Param<DeviceMemory> device_memory{
    "device_memory",
    DeviceMemory::automatic,
    "When long messages in a GPU's memory are handed to the library, if it takes them. auto does so if the "
    "program has loaded CUDA's driver or runtime before MPI starts",
    {.choices = "auto,always,never"}};

inline bool wants_device_memory() {
  if (device_memory != DeviceMemory::automatic) return device_memory == DeviceMemory::always;
  const auto is_cuda = [](dl_phdr_info* object, std::size_t, void*) -> int {
    const std::string_view path = object->dlpi_name;
    return path.find("/libcuda.so") != path.npos || path.find("/libcudart") != path.npos;
  };
  return dl_iterate_phdr(is_cuda, nullptr) != 0;
}

inline bool is_of_cuda(const char* accelerator) { return std::string_view{accelerator} == "cuda"; }

}  // namespace tessera::plugin::packets
