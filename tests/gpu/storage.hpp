// Memory of any kind, for programs that run on whichever libcuda.so.1 the loader finds.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace gpu {

// The first call loads the driver. It is null if the driver has no such function.
void* find_function(const char* name);

// Throws unless it succeeds.
template <class... Arguments>
void cuda(const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(find_function(name));
  const int result = function != nullptr ? function(arguments...) : -1;
  if (result != 0) throw std::runtime_error{std::string{name} + " gives " + std::to_string(result)};
}

// Makes a device's primary context the thread's. The number is taken modulo the count of devices.
void use_device(int number = 0);

inline bool is_stand_in() { return find_function("stand_in_calls") != nullptr; }

enum class Kind { host, pinned, device, managed, pooled };

class Storage {
 public:
  Storage() = default;
  Storage(Kind kind, std::size_t bytes);
  // Host memory that something else owns.
  explicit Storage(std::span<std::byte> memory)
      : bytes_{memory.size()}, memory_{memory.data(), [](std::byte*) {}} {}

  template <class T>
  Storage(Kind kind, const std::vector<T>& values) : Storage{kind, values.size() * sizeof(T)} {
    write(std::as_bytes(std::span{values}));
  }

  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(memory_.get());
  }
  std::size_t size() const { return bytes_; }

  // The data is in place when this returns.
  void write(std::span<const std::byte> bytes, std::size_t offset = 0) const;

  template <class T = std::byte>
  std::vector<T> read() const {
    std::vector<T> values(bytes_ / sizeof(T));
    read_into(std::as_writable_bytes(std::span{values}));
    return values;
  }
  void read_into(std::span<std::byte> bytes, std::size_t offset = 0) const;

 private:
  Kind kind_ = Kind::host;
  std::size_t bytes_ = 0;
  std::unique_ptr<std::byte[], std::function<void(std::byte*)>> memory_;
};

}  // namespace gpu
