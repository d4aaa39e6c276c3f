#include "engine/io/system/run_writer.hpp"

#include <sys/mman.h>
#include <sys/uio.h>

#include <climits>
#include <tessera/linux.hpp>

namespace tessera::io {
namespace {

// A mapping costs a fault per page, so it pays only for enough runs, several to a page.
constexpr std::size_t fewest_runs = 32;
constexpr Count widest_step = 1024;

}  // namespace

void RunWriter::write(Count offset, std::span<const std::byte> data) {
  const Range run{offset, offset + std::ssize(data)};
  const bool joins = !runs_.empty() && runs_.size() < IOV_MAX && run.start >= runs_.back().end &&
                     run.end - runs_.back().end <= widest_step;
  if (!joins) flush();
  if (run.length() > widest_step || !can_map_) return file_.write(offset, data);
  runs_.push_back(run);
  packed_.insert(packed_.end(), data.begin(), data.end());
}

void RunWriter::flush() {
  std::size_t copied = 0;
  if (runs_.size() >= fewest_runs) {
    // A mapping cannot make the file longer, and setting its size could cut off another's data.
    file_.write(runs_.back().start, std::span{packed_}.last(runs_.back().length()));
    runs_.pop_back();
    copied = copy_into_mapping();
  }
  std::byte* data = packed_.data();
  for (std::size_t index = 0; index < runs_.size(); data += runs_[index++].length())
    if (index >= copied) file_.write(runs_[index].start, bytes_at(data, runs_[index].length()));
  runs_.clear();
  packed_.clear();
}

std::size_t RunWriter::copy_into_mapping() {
  const Range mapped{runs_.front().start - runs_.front().start % getpagesize(), runs_.back().end};
  std::vector<iovec> places(runs_.size());
  void* mapping = mmap(nullptr, mapped.length(), PROT_WRITE, MAP_SHARED, file_.descriptor(), mapped.start);
  if (mapping == MAP_FAILED) return 0;
  for (std::size_t index = 0; index < runs_.size(); ++index) {
    places[index] = {static_cast<std::byte*>(mapping) + (runs_[index].start - mapped.start),
                     static_cast<std::size_t>(runs_[index].length())};
  }
  const iovec source{packed_.data(), packed_.size()};
  ssize_t bytes = process_vm_readv(plugin::thread_id(), places.data(), places.size(), &source, 1, 0);
  munmap(mapping, mapped.length());

  std::size_t whole = 0;
  while (whole < runs_.size() && bytes >= runs_[whole].length()) bytes -= runs_[whole++].length();
  return whole;
}

}  // namespace tessera::io
