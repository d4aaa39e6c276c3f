// The figures of --profile.
#pragma once

#include <map>
#include <string>
#include <tessera/hook.hpp>
#include <unordered_map>

namespace tessera::profile {

using plugin::Nanoseconds;

// What some ranks did with one function, or with all.
struct Usage {
  struct Extreme {
    Nanoseconds time = 0;
    std::int64_t rank = 0;
  };

  std::int64_t ranks = 0;
  std::int64_t calls = 0;
  std::int64_t bytes = 0;
  Nanoseconds time = 0;
  Extreme least;
  Extreme most;

  void merge(const Usage& other);
};

struct Profile {
  Nanoseconds elapsed = 0;  // Summed over the ranks.
  Usage total;
  std::map<std::string, Usage> functions;

  void merge(const Profile& other);
  std::string table(int job_size) const;
};

// Adds up the calls of one rank.
class Tally {
 public:
  void add(const tessera_hook_call& call);
  Profile profile(int rank) const;

 private:
  Nanoseconds started_ = plugin::now();
  std::unordered_map<const char*, Usage> by_name_;  // By the literal's address, which is quick to hash.
};

}  // namespace tessera::profile
