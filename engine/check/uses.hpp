// The program's buffers that operations have pending. No other operation may write to one, and the program
// must leave it alone.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "engine/check/findings.hpp"
#include "engine/check/sanitizers.hpp"

namespace tessera::check {

// A buffer that a call has named.
struct NamedBuffer {
  Caller* caller;
  Buffer buffer;
  Ref<const Datatype> type;
  Access access;
};

// From a buffer's lowest address to just beyond its highest.
struct Span {
  static Span of(const Buffer& buffer);

  std::uintptr_t begin;
  std::uintptr_t end;
};

// One pending use of a buffer. The constructor reports its overlaps with the other pending uses.
class Use {
 public:
  explicit Use(NamedBuffer named);
  ~Use();
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;

  const NamedBuffer& named() const { return named_; }

  // For a use that outlasts its call. The library may write to a receive buffer within any call, so that is
  // watched only between calls, and only while `is_quiet` says that nothing writes to it even then.
  void watch(std::function<bool()> is_quiet);
  // Reports it if the program has changed a buffer that is only read. `ender` has completed the operation.
  void finish(const Caller& ender) const;

  // The use for a receive that has this buffer, or null.
  static const Use* of_receive(const Buffer& buffer);

  // The first is called when control returns to the program, and the second when the program calls `next`.
  static void guard_all();
  static void unguard_all(const Caller& next);

 private:
  using ByAddress = std::multimap<std::uintptr_t, Use*>;

  void report_overlaps() const;
  void report_change(const Caller& later) const;
  void guard();
  void unguard(const Caller& next);
  std::uint64_t checksum() const;

  NamedBuffer named_;
  Span span_;
  ByAddress::iterator place_;
  std::function<bool()> is_quiet_;
  Count summed_bytes_ = 0;
  std::uint64_t checksum_ = 0;
  int guards_left_ = 0;
  bool is_guarded_ = false;
};

using Uses = std::vector<std::unique_ptr<Use>>;

}  // namespace tessera::check
