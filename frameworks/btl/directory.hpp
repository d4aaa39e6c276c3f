// Lists the memory that a process has opened to put and get, in a form that peers can read by get alone. So
// they find a window's keys with no exchange when it is made, and with no help from its owner later.
//
// The process publishes the place of a head, which points to a journal of changes. A full journal is replaced
// by a new edition that lists only what is still open.
#pragma once

#include <tessera/btl.h>

#include <list>
#include <map>
#include <memory>
#include <string>

namespace tessera::btl {

struct RemoteMemory {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::string key;
};

// The journal is a row of these, serialised. One with no bytes closes the memory at its address.
struct DirectoryEntry {
  std::uint64_t owner = 0;  // Any number by which peers know what the memory belongs to.
  RemoteMemory memory;
};

struct DirectoryHead {
  // A peer may read the head while it changes, and in any order.
  std::uint64_t own_checksum() const;
  bool is_whole() const { return checksum == own_checksum(); }

  std::uint64_t checksum;
  std::uint64_t edition;  // The journal's bytes never change within one.
  std::uint64_t address;
  std::uint64_t bytes;
  std::uint64_t key_bytes;
  char key[472];
};

class Directory {
 public:
  // The key under which a btl's directory has the RemoteMemory of its head.
  static std::string published_as(std::string_view btl);

  // Null if the btl cannot register memory. The directory must last as long as the btl's instance.
  static std::unique_ptr<Directory> open(const tessera_btl& table, void* instance, std::string_view btl,
                                         const tessera_job_services& job);

  Directory(const tessera_btl& table, void* instance) : table_{table}, instance_{instance} {}

  bool is_of(const void* instance) const { return instance == instance_; }

  // Memory that cannot be registered is just not listed.
  void add(std::uint64_t owner, const void* start, std::size_t bytes);
  void remove(std::uint64_t owner, const void* start);
  void remove_all(std::uint64_t owner);

 private:
  struct Registered {
    void* handle = nullptr;  // Null if the btl has refused.
    RemoteMemory memory;
  };

  struct Journal {
    std::unique_ptr<char[]> bytes;
    RemoteMemory memory;
  };

  using Entries = std::map<std::pair<std::uint64_t, std::uint64_t>, Registered>;  // By owner and address.

  Registered register_memory(const void* start, std::size_t bytes);
  Entries::iterator remove(Entries::iterator entry);
  void record(const DirectoryEntry& change);
  void begin_edition();
  void grow_journal(std::size_t bytes);

  const tessera_btl& table_;
  void* instance_;
  Entries entries_;
  std::list<Journal> journals_;  // The last is in use. A peer may still be about to read any other.
  DirectoryHead head_{};
};

}  // namespace tessera::btl
