#include "support/support.hpp"

#include <algorithm>
#include <array>

#include "support/forms.hpp"

namespace {

Ints take_world_ranks(MPI_Group group) {
  int size = 0;
  MPI_Group_size(group, &size);
  Ints ranks(size);
  for (int rank = 0; rank < size; ++rank) ranks[rank] = rank;
  Ints translated(size);
  MPI_Group everyone = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &everyone);
  MPI_Group_translate_ranks(group, size, ranks.data(), everyone, translated.data());
  MPI_Group_free(&everyone);
  MPI_Group_free(&group);
  return translated;
}

void set_predefined_handlers(MPI_Errhandler handler) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
}

}  // namespace

Ring::Ring(MPI_Comm communicator) {
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &size);
  left = (rank + size - 1) % size;
  right = (rank + 1) % size;
}

Ints pattern(int length, int seed, int other_seed) {
  Ints values(length);
  int* value = values.data();
  for (int place = 0; place < length; ++place) value[place] = 100003 * seed + 1009 * other_seed + place;
  return values;
}

Ints blank(int length) {
  Ints values(length, untouched);
  return values;
}

testing::AssertionResult same(const Ints& actual, const Ints& wanted) {
  if (actual == wanted) return testing::AssertionSuccess();
  std::size_t place = 0;
  while (place < actual.size() && place < wanted.size() && actual[place] == wanted[place]) ++place;
  if (place == actual.size() || place == wanted.size())
    return testing::AssertionFailure() << "there are " << actual.size() << " values, not " << wanted.size();
  return testing::AssertionFailure() << "value " << place << " of " << wanted.size() << " is "
                                     << actual[place] << ", not " << wanted[place];
}

testing::AssertionResult describes(const MPI_Status& status, int source, int tag, int length) {
  int count = 0;
  MPI_Get_count(&status, MPI_INT, &count);
  if (status.MPI_SOURCE == source && status.MPI_TAG == tag && count == length)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "source, tag and count are " << status.MPI_SOURCE << ", "
                                     << status.MPI_TAG << " and " << count << ", not " << source << ", "
                                     << tag << " and " << length;
}

int class_of(int code) {
  MPI_Error_class(code, &code);
  return code;
}

testing::AssertionResult refused(int code, int error_class, std::string_view words) {
  const int actual = class_of(code);
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  if (actual == error_class && std::string_view{text}.find(words) != std::string_view::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the class is " << actual << " and the text: " << text;
}

ErrorsReturn::ErrorsReturn() { set_predefined_handlers(MPI_ERRORS_RETURN); }
ErrorsReturn::~ErrorsReturn() { set_predefined_handlers(MPI_ERRORS_ARE_FATAL); }

OwnedComm::~OwnedComm() {
  if (!is_null()) MPI_Comm_free(&handle_);
}

OwnedInfo::OwnedInfo(const char* key, const char* value) {
  MPI_Info_create(&handle_);
  MPI_Info_set(handle_, key, value);
}

WorldGroup::WorldGroup(const Ints& ranks) {
  MPI_Group everyone = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &everyone);
  MPI_Group_incl(everyone, static_cast<int>(ranks.size()), ranks.data(), &handle_);
  MPI_Group_free(&everyone);
}

std::string take_value(MPI_Info info, const char* key) {
  char value[MPI_MAX_INFO_VAL] = "";
  int room = sizeof value;
  int found = 0;
  MPI_Info_get_string(info, key, &room, value, &found);
  MPI_Info_free(&info);
  return value;
}

Ints members_of(MPI_Comm communicator) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_group(communicator, &group);
  return take_world_ranks(group);
}

Ints peers_of(MPI_Comm communicator) {
  int inter = 0;
  MPI_Comm_test_inter(communicator, &inter);
  if (inter == 0) return members_of(communicator);
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_remote_group(communicator, &group);
  return take_world_ranks(group);
}

Ints world_ranks(int first, int step) {
  Ints ranks;
  for (int rank = first; rank >= 0 && rank < world.size; rank += step) ranks.push_back(rank);
  return ranks;
}

Ints ranks_of_this_host() {
  using Name = std::array<char, MPI_MAX_PROCESSOR_NAME>;
  std::vector<Name> names(world.size);
  int length = 0;
  MPI_Get_processor_name(names[world.rank].data(), &length);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_CHAR, names.data(), sizeof(Name), MPI_CHAR, MPI_COMM_WORLD);
  Ints ranks = world_ranks(0, 1);
  std::erase_if(ranks, [&](int rank) { return names[rank] != names[world.rank]; });
  return ranks;
}

void connect_even_and_odd(MPI_Comm* intercommunicator) {
  OwnedComm half;
  MPI_Comm_split(MPI_COMM_WORLD, world.rank % 2, 0, half.out());
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - world.rank % 2, 7, intercommunicator);
}

void open_session_world(MPI_Session session, MPI_Comm* communicator) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "tests", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, communicator);
  MPI_Group_free(&group);
}

Blocks::Blocks(const std::vector<Ints>& contents, bool ragged) : types(contents.size(), MPI_INT) {
  Ints lengths(contents.size());
  Ints starts(contents.size());
  for (std::size_t step = 0; step < contents.size(); ++step) {
    const std::size_t block = ragged ? contents.size() - 1 - step : step;
    if (ragged) data.push_back(untouched);
    starts[block] = static_cast<int>(data.size());
    lengths[block] = static_cast<int>(contents[block].size());
    data.insert(data.end(), contents[block].begin(), contents[block].end());
  }
  data.push_back(untouched);
  counts = Numbers{lengths};
  displacements = Numbers{starts};
  for (int& start : starts) start *= sizeof(int);
  byte_displacements = Numbers{starts};
}

Ints Blocks::blank_but(int kept) const {
  Ints result = blank(static_cast<int>(data.size()));
  if (kept < 0) return result;
  const int start = displacements.at(kept);
  std::copy_n(data.begin() + start, counts.at(kept), result.begin() + start);
  return result;
}
