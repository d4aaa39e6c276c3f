// Translated copies of the arguments that are pointers. Each lives for one call, and then writes back what
// has changed.
#pragma once

#include <algorithm>
#include <memory>
#include <string_view>

#include "bindings/compat/codecs.hpp"

namespace tessera::compat {

enum class Direction { in, out, both };

// One translated value, which remembers what it was before the call.
template <class Codec, Direction Way>
struct Element {
  using Foreign =
      std::conditional_t<Way == Direction::in, const typename Codec::Foreign, typename Codec::Foreign>;
  using Own = typename Codec::Own;

  static bool is_absent(Foreign* place) {
    if constexpr (std::is_same_v<Codec, StatusCodec>)
      if (reinterpret_cast<std::intptr_t>(place) == foreign::status_ignore) return true;
    return place == nullptr;
  }

  // An output may hold anything before the call, so it gets a value that no call writes.
  static Own before(Foreign& given) {
    constexpr int untouched = StatusCodec::untouched;
    if constexpr (Way != Direction::out) {
      return Codec::to_native(given);
    } else if constexpr (std::is_same_v<Own, MPI_Status>) {
      return {untouched, untouched, untouched, {0, 0, untouched, 0, 0}};
    } else if constexpr (std::is_pointer_v<Own>) {
      return nullptr;
    } else {
      return untouched;
    }
  }

  static void write_back(const Own& before, const Own& after, Foreign& given) {
    if constexpr (Way == Direction::in) {
      return;
    } else if constexpr (std::is_same_v<Own, MPI_Status>) {
      Codec::write_changes(before, after, given);
    } else if (after != before) {
      given = Codec::to_foreign(after);
    }
  }
};

template <class Codec, Direction Way>
class One : Element<Codec, Way> {
  using Base = Element<Codec, Way>;

 public:
  explicit One(typename Base::Foreign* given) : given_{Base::is_absent(given) ? nullptr : given} {
    if (given_ != nullptr) own_ = before_ = Base::before(*given_);
  }
  One(const One&) = delete;
  One& operator=(const One&) = delete;
  ~One() {
    if (given_ != nullptr) Base::write_back(before_, own_, *given_);
  }

  operator typename Base::Own *() { return given_ != nullptr ? &own_ : nullptr; }

 private:
  typename Base::Foreign* given_;
  typename Base::Own before_;  // Both are left unset if nothing was given.
  typename Base::Own own_;
};

template <class Codec, Direction Way>
class Many : Element<Codec, Way> {
  using Base = Element<Codec, Way>;
  using Own = typename Base::Own;

 public:
  Many(typename Base::Foreign* given, std::int64_t count)
      : given_{Base::is_absent(given) ? nullptr : given},
        count_{given_ != nullptr ? std::max<std::int64_t>(count, 0) : 0} {
    if (count_ > few) own_ = (heap_ = std::make_unique_for_overwrite<Own[]>(2 * count_)).get();
    for (std::int64_t place = 0; place < count_; ++place)
      own_[place] = own_[count_ + place] = Base::before(given_[place]);
  }
  Many(const Many&) = delete;
  Many& operator=(const Many&) = delete;
  ~Many() {
    for (std::int64_t place = 0; place < count_; ++place)
      Base::write_back(own_[count_ + place], own_[place], given_[place]);
  }

  operator Own*() { return given_ != nullptr ? own_ : nullptr; }

 private:
  static constexpr std::int64_t few = 64;

  typename Base::Foreign* given_;
  std::int64_t count_;
  Own stack_[2 * few];
  std::unique_ptr<Own[]> heap_;
  Own* own_ = stack_;  // The values, followed by their copies from before the call.
};

// An output string whose buffer has the other MPI's maximum length, which may be less than Tessera writes.
class OutText {
 public:
  OutText(char* given, int room, int* length) : given_{given}, room_{room}, length_{length} {
    own_[0] = unwritten;
  }
  OutText(const OutText&) = delete;
  OutText& operator=(const OutText&) = delete;
  ~OutText();

  operator char*() { return given_ != nullptr ? own_ : nullptr; }

 private:
  static constexpr char unwritten = '\1';

  char* given_;
  int room_;
  int* length_;
  char own_[MPI_MAX_LIBRARY_VERSION_STRING];
};

}  // namespace tessera::compat
