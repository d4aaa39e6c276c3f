// What the tests of the API share. Errors are fatal unless a test says otherwise, so every call is checked.
#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

#include <string>
#include <string_view>
#include <vector>

using Ints = std::vector<int>;

// A rank's place among those of a communicator. Alone, it is its own neighbour.
struct Ring {
  Ring() = default;
  explicit Ring(MPI_Comm communicator);

  int rank = 0;
  int size = 0;
  int left = 0;
  int right = 0;
};

inline Ring world;

// Short for MPI_COMM_WORLD, in tests that make no communicator of their own.
inline const MPI_Comm comm = MPI_COMM_WORLD;

// Declares that the tests which match a pattern apply only to some jobs, as those that need two ranks do.
// CMakeLists.txt must have a job for which the condition holds. All ranks evaluate it together.
struct Precondition {
  Precondition(const char* pattern, bool (*holds)()) { all().emplace_back(pattern, holds); }

  static std::vector<std::pair<const char*, bool (*)()>>& all() {
    static std::vector<std::pair<const char*, bool (*)()>> preconditions;
    return preconditions;
  }
};

// In ints: from nothing to more than any channel holds.
inline constexpr int message_lengths[] = {0, 1, 10, 11, 1024, 1025, 16384, 16385, 100000};

// Different for each pair of seeds and at each place.
Ints pattern(int length, int seed, int other_seed = 0);

// What a buffer holds where nothing may be written.
inline constexpr int untouched = -1;
Ints blank(int length);

testing::AssertionResult same(const Ints& actual, const Ints& wanted);

// The status describes a message of that many ints.
testing::AssertionResult describes(const MPI_Status& status, int source, int tag, int length);

int class_of(int code);

// The code is of that class, and its text holds these words.
testing::AssertionResult refused(int code, int error_class, std::string_view words = "");

// Calls on the predefined communicators, and on those made from them, return their errors while it lives.
class ErrorsReturn {
 public:
  ErrorsReturn();
  ~ErrorsReturn();
  ErrorsReturn(const ErrorsReturn&) = delete;
  ErrorsReturn& operator=(const ErrorsReturn&) = delete;
};

// Frees the communicator that a call puts there, unless that is null.
class OwnedComm {
 public:
  OwnedComm() = default;
  ~OwnedComm();
  OwnedComm(const OwnedComm&) = delete;
  OwnedComm& operator=(const OwnedComm&) = delete;

  MPI_Comm* out() { return &handle_; }
  operator MPI_Comm() const { return handle_; }
  bool is_null() const { return handle_ == MPI_COMM_NULL; }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
};

// An info object with one entry.
class OwnedInfo {
 public:
  OwnedInfo(const char* key, const char* value);
  ~OwnedInfo() { MPI_Info_free(&handle_); }
  OwnedInfo(const OwnedInfo&) = delete;
  OwnedInfo& operator=(const OwnedInfo&) = delete;

  operator MPI_Info() const { return handle_; }

 private:
  MPI_Info handle_ = MPI_INFO_NULL;
};

// A group of these ranks of MPI_COMM_WORLD.
class WorldGroup {
 public:
  explicit WorldGroup(const Ints& ranks);
  ~WorldGroup() { MPI_Group_free(&handle_); }
  WorldGroup(const WorldGroup&) = delete;
  WorldGroup& operator=(const WorldGroup&) = delete;

  operator MPI_Group() const { return handle_; }

 private:
  MPI_Group handle_ = MPI_GROUP_NULL;
};

// Frees the info object. The value of a missing key is empty.
std::string take_value(MPI_Info info, const char* key);

// The members' ranks in MPI_COMM_WORLD. Peers are the remote members of an intercommunicator, or else the
// local ones.
Ints members_of(MPI_Comm communicator);
Ints peers_of(MPI_Comm communicator);

// first, first + step, ... as long as that is a rank of MPI_COMM_WORLD.
Ints world_ranks(int first, int step);

// The ranks of MPI_COMM_WORLD that have this one's processor name. All must call it.
Ints ranks_of_this_host();

// Between the even ranks and the odd ones. Needs two ranks.
void connect_even_and_odd(MPI_Comm* intercommunicator);

void open_session_world(MPI_Session session, MPI_Comm* communicator);
