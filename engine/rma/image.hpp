// A private copy of those parts of a target's memory that one batch touches. However many commands the batch
// has, one read fills it and one write returns it.
#pragma once

#include <vector>

#include "engine/rma/executor.hpp"
#include "frameworks/smsc/smsc.hpp"

namespace tessera::rma {

class Image {
 public:
  void clear();
  void add(const Command& command, std::span<const Segment> segments);
  // After the last `add`.
  void lay_out();

  bool has_atomics() const { return has_atomics_; }

  // `base` is the window's, as the target sees it.
  smsc::Link::Result fetch(smsc::Link& link, std::uint64_t base);
  std::byte* at(Count offset);
  smsc::Link::Result store(smsc::Link& link, std::uint64_t base);

 private:
  struct Range {
    Count begin;
    Count end;
    bool is_marked;
    Count place = 0;  // In `bytes_`.
  };

  template <class Joins>
  static void merge(std::vector<Range>& ranges, Joins joins);

  std::vector<Range> parts_;    // Marked if their old contents matter.
  std::vector<Range> written_;  // Marked if a put writes there.
  std::vector<std::byte> bytes_;
  std::vector<std::byte> fetched_;
  std::vector<smsc::Run> runs_;
  bool has_atomics_ = false;
};

}  // namespace tessera::rma
