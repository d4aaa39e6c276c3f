// Reading and writing files through views.
#include <algorithm>
#include <numeric>
#include <random>

#include "support/files.hpp"

namespace {

constexpr MPI_Aint int_size = sizeof(int);

int ints_in(const MPI_Status& status) {
  int count = 0;
  MPI_Get_elements(&status, MPI_INT, &count);
  return count;
}

Ints counting(int length, int first = 0, int step = 1) {
  Ints values(length);
  for (int index = 0; index < length; ++index) values[index] = first + index * step;
  return values;
}

void interleave(const ScratchFile& file) {
  file.view(world.rank * int_size, MPI_INT, spaced_ints(world.size * int_size));
}

enum class Form { independent, nonblocking, collective, nonblocking_collective, split, count };

MPI_Status access_in(Form form, bool writes, MPI_File file, int* data, int count, MPI_Datatype type) {
  MPI_Status status;
  MPI_Request request = MPI_REQUEST_NULL;
  if (form == Form::independent) {
    writes ? MPI_File_write(file, data, count, type, &status)
           : MPI_File_read(file, data, count, type, &status);
  } else if (form == Form::nonblocking) {
    writes ? MPI_File_iwrite(file, data, count, type, &request)
           : MPI_File_iread(file, data, count, type, &request);
  } else if (form == Form::collective) {
    writes ? MPI_File_write_all(file, data, count, type, &status)
           : MPI_File_read_all(file, data, count, type, &status);
  } else if (form == Form::nonblocking_collective) {
    writes ? MPI_File_iwrite_all(file, data, count, type, &request)
           : MPI_File_iread_all(file, data, count, type, &request);
  } else {
    writes ? MPI_File_write_all_begin(file, data, count, type)
           : MPI_File_read_all_begin(file, data, count, type);
    writes ? MPI_File_write_all_end(file, data, &status) : MPI_File_read_all_end(file, data, &status);
  }
  if (request != MPI_REQUEST_NULL) MPI_Wait(&request, &status);
  return status;
}

// Blocks of random lengths, some empty, dealt out to the ranks and to nobody, and repeated a few times.
struct Deal {
  explicit Deal(std::mt19937& random) {
    const unsigned longest = 1 + random() % 9;
    const unsigned owners = world.size + random() % 2;
    for (unsigned block = 1 + random() % 60; block > 0; --block) {
      const int length = static_cast<int>(random() % (longest + 1));
      const int owner = static_cast<int>(random() % owners);
      if (owner == world.rank) {
        lengths.push_back(length);
        starts.push_back(static_cast<int>(owner_of.size()));
      }
      owner_of.insert(owner_of.end(), length, owner);
    }
    owner_of.push_back(0);
    if (world.rank == 0) {
      lengths.push_back(1);
      starts.push_back(period() - 1);
    }
    total = period() * static_cast<int>(1 + random() % 12);
  }

  int period() const { return static_cast<int>(owner_of.size()); }

  MPI_Datatype filetype() const {
    MPI_Datatype blocks = MPI_DATATYPE_NULL;
    MPI_Datatype tile = MPI_DATATYPE_NULL;
    MPI_Type_indexed(static_cast<int>(lengths.size()), lengths.data(), starts.data(), MPI_INT, &blocks);
    MPI_Type_create_resized(blocks, 0, period() * int_size, &tile);
    MPI_Type_free(&blocks);
    return tile;
  }

  // The own places below `end`, each followed by `gap` untouched ints.
  Ints own(int end, int gap) const {
    Ints values;
    for (int place = 0; place < total; ++place) {
      if (owner_of[place % period()] != world.rank) continue;
      values.push_back(place < end ? place : untouched);
      values.insert(values.end(), gap, untouched);
    }
    return values;
  }

  Ints owner_of, lengths, starts;
  int total = 0;
};

void check_random_deal(unsigned seed) {
  std::mt19937 random{seed};
  const Deal deal{random};
  const auto any_of = [&](std::initializer_list<const char*> words) {
    return words.begin()[random() % words.size()];
  };
  const ScratchFile file;
  file.hint("cb_buffer_size", any_of({"23", "64", "1000", "1048576"}));
  file.hint("ind_rd_buffer_size", any_of({"7", "100", "65536"}));
  file.hint("cb_nodes", any_of({"1", "2", "99"}));
  file.hint("romio_cb_write", any_of({"automatic", "enable"}));
  file.hint("romio_cb_read", any_of({"automatic", "enable"}));
  const std::string datarep = any_of({"native", "external32"});
  const auto any_form = [&] { return static_cast<Form>(random() % static_cast<unsigned>(Form::count)); };
  const int gap = static_cast<int>(random() + world.rank) & 1;
  MPI_Datatype in_memory = spaced_ints((1 + gap) * int_size);
  MPI_Type_commit(&in_memory);

  if (world.rank == 0) MPI_File_write(file, blank(deal.total).data(), deal.total, MPI_INT, MPI_STATUS_IGNORE);
  file.view(0, MPI_INT, deal.filetype(), datarep.c_str());
  Ints data = deal.own(deal.total, gap);
  const int count = static_cast<int>(data.size()) / (1 + gap);
  const int head = count / 3;
  EXPECT_EQ(ints_in(access_in(any_form(), true, file, data.data(), head, in_memory)), head);
  access_in(any_form(), true, file, data.data() + std::ptrdiff_t{head} * (1 + gap), count - head, in_memory);
  Ints wanted = counting(deal.total);
  for (int& value : wanted) {
    if (deal.owner_of[value % deal.period()] == world.size) value = untouched;
    if (datarep == "external32") value = static_cast<int>(__builtin_bswap32(value));
  }
  EXPECT_TRUE(same(file.contents(), wanted));

  const int end = std::min(deal.total, static_cast<int>(random() % deal.total) * 2);
  MPI_File_set_size(file, end * int_size);
  MPI_File_seek(file, 0, MPI_SEEK_SET);
  data = blank(static_cast<int>(data.size()));
  const MPI_Status status = access_in(any_form(), false, file, data.data(), count, in_memory);
  EXPECT_TRUE(same(data, deal.own(end, gap)));
  const auto left = std::ssize(data) - std::ranges::count(data, untouched);
  EXPECT_EQ(ints_in(status), left);
  MPI_Offset position = 0;
  MPI_File_seek(file, 0, MPI_SEEK_END);
  MPI_File_get_position(file, &position);
  EXPECT_EQ(position, left);
  MPI_Type_free(&in_memory);
}

TEST(Files, AnyDealOfBlocksIsWrittenAroundItsHolesAndReadUpToTheEnd) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    check_random_deal(seed);
  }
}

TEST(Files, WritersThatAreInterleavedAndIndependentKeepEachOthersBytes) {
  const ScratchFile file{MPI_MODE_WRONLY};
  interleave(file);
  constexpr int count = 50000;
  MPI_File_write(file, counting(count, world.rank, world.size).data(), count, MPI_INT, MPI_STATUS_IGNORE);
  EXPECT_TRUE(same(file.contents(), counting(count * world.size)));
}

TEST(Files, ArraysAreScaledToTheSizesOfTheRepresentation) {
  constexpr int rows = 300;
  const int columns = 100 * world.size + 1;
  const int sizes[] = {rows, columns};
  const int ways[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC};
  const int blocks[] = {MPI_DISTRIBUTE_DFLT_DARG, 3};
  const int grid[] = {1, world.size};
  MPI_Datatype share = MPI_DATATYPE_NULL;
  MPI_Type_create_darray(world.size, world.rank, 2, sizes, ways, blocks, grid, MPI_ORDER_C, MPI_LONG, &share);
  const ScratchFile file;
  file.view(0, MPI_LONG, share, "external32");
  std::vector<long> own;
  for (int cell = 0; cell < rows * columns; ++cell)
    if (cell % columns / 3 % world.size == world.rank) own.push_back(-cell);
  MPI_File_write_all_c(file, own.data(), std::ssize(own), MPI_LONG, MPI_STATUS_IGNORE);
  Ints written = file.contents();
  for (int& value : written) value = static_cast<int>(__builtin_bswap32(value));
  EXPECT_TRUE(same(written, counting(rows * columns, 0, -1)));

  std::vector<long> back(own.size());
  MPI_File_read_at_all_c(file, 0, back.data(), std::ssize(back), MPI_LONG, MPI_STATUS_IGNORE);
  EXPECT_TRUE(back == own);
  MPI_Aint extent = 0;
  MPI_File_get_type_extent(file, MPI_LONG_INT, &extent);
  EXPECT_EQ(extent, 8);
}

TEST(Files, MixedRecordsSurviveConversionInChunks) {
  struct Record {
    long double wide;
    int narrow;
    bool operator==(const Record&) const = default;
  };
  std::vector<Record> records(30000);
  for (int index = 0; index < std::ssize(records); ++index) records[index] = {index / 3.0L, index};
  const ScratchFile file{MPI_MODE_RDWR, MPI_COMM_SELF};
  MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL);
  MPI_File_write_c(file, records.data(), std::ssize(records), MPI_LONG_DOUBLE_INT, MPI_STATUS_IGNORE);
  std::vector<Record> back(records.size());
  MPI_File_read_at_c(file, 0, back.data(), std::ssize(back), MPI_LONG_DOUBLE_INT, MPI_STATUS_IGNORE);
  EXPECT_TRUE(back == records);
  EXPECT_EQ(file.contents<char>().size(), records.size() * 20);
}

// Keeps ints as doubles, and refuses the value 13.
int to_doubles(void* memory, MPI_Datatype, int count, void* in_file, MPI_Offset position, void*) {
  const int* first = static_cast<int*>(memory) + position;
  std::copy_n(first, count, static_cast<double*>(in_file));
  return *first == 13 ? MPI_ERR_OTHER : MPI_SUCCESS;
}

int from_doubles(void* memory, MPI_Datatype, int count, void* in_file, MPI_Offset position, void*) {
  std::copy_n(static_cast<double*>(in_file), count, static_cast<int*>(memory) + position);
  return MPI_SUCCESS;
}

int size_of_double(MPI_Datatype, MPI_Aint* extent, void*) {
  *extent = sizeof(double);
  return MPI_SUCCESS;
}

TEST(Files, AUsersRepresentationSetsSizesAndConverts) {
  const auto define = [] {
    return MPI_Register_datarep("doubles", from_doubles, to_doubles, size_of_double, nullptr);
  };
  EXPECT_EQ(define(), MPI_SUCCESS);
  EXPECT_TRUE(refused(define(), MPI_ERR_DUP_DATAREP, "doubles"));
  const ScratchFile file;
  constexpr int count = 50000;
  file.view(world.rank * MPI_Aint{8}, MPI_INT, spaced_ints(world.size * MPI_Aint{8}), "doubles");
  const Ints own = counting(count, world.rank, world.size);
  MPI_File_write_all(file, own.data(), count, MPI_INT, MPI_STATUS_IGNORE);
  const auto written = file.contents<double>();
  EXPECT_TRUE(same({written.begin(), written.end()}, counting(count * world.size)));
  Ints back = blank(count + 5);
  MPI_Status status;
  MPI_File_read_at_all(file, 0, back.data(), count + 5, MPI_INT, &status);
  back.resize(ints_in(status));
  EXPECT_TRUE(same(back, own));

  file.return_errors();
  const Ints unlucky(100, world.rank == world.size - 1 ? 13 : 0);
  EXPECT_TRUE(refused(MPI_File_write_all(file, unlucky.data(), 100, MPI_INT, &status), MPI_ERR_CONVERSION));
}

TEST(Files, AHugeSparseFiletypeCostsOnlyWhatIsTouched) {
  constexpr MPI_Count runs = MPI_Count{1} << 34;
  MPI_Datatype sparse = MPI_DATATYPE_NULL;
  MPI_Type_vector_c(runs, 1, world.size + 1, MPI_INT, &sparse);
  const ScratchFile file;
  file.view(world.rank * int_size, MPI_INT, sparse);
  const Ints own = pattern(100, world.rank);
  MPI_File_write_at_all(file, runs - 100, own.data(), 100, MPI_INT, MPI_STATUS_IGNORE);
  Ints back = blank(100);
  MPI_File_read_at(file, runs - 100, back.data(), 100, MPI_INT, MPI_STATUS_IGNORE);
  EXPECT_TRUE(same(back, own));
  MPI_Offset byte = 0;
  MPI_File_get_byte_offset(file, runs - 1, &byte);
  EXPECT_EQ(byte, ((runs - 1) * (world.size + 1) + world.rank) * int_size);
}

TEST(Files, AReadOnlyViewMayShowAByteTwice) {
  const ScratchFile written;
  MPI_File_write_at_all(written, 0, counting(10).data(), 10, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, ("ufs:" + written.name).c_str(), MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
  MPI_Datatype twice = MPI_DATATYPE_NULL;
  MPI_Type_create_indexed_block(3, 2, Ints{0, 1, 4}.data(), MPI_INT, &twice);
  MPI_Type_commit(&twice);
  MPI_File_set_view(file, 0, MPI_INT, twice, "native", MPI_INFO_NULL);
  Ints got = blank(8);
  MPI_File_read_all(file, got.data(), 8, MPI_INT, MPI_STATUS_IGNORE);
  EXPECT_TRUE(same(got, {0, 1, 1, 2, 4, 5, 6, 7}));
  EXPECT_TRUE(refused(MPI_File_write(file, got.data(), 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY));
  MPI_Datatype backwards = MPI_DATATYPE_NULL;
  MPI_Type_create_indexed_block(3, 1, Ints{0, 4, 2}.data(), MPI_INT, &backwards);
  MPI_Type_commit(&backwards);
  EXPECT_TRUE(refused(MPI_File_set_view(file, 0, MPI_INT, backwards, "native", MPI_INFO_NULL), MPI_ERR_IO,
                      "backwards"));
  MPI_Type_free(&backwards);
  written.return_errors();
  EXPECT_TRUE(refused(MPI_File_set_view(written, 0, MPI_INT, twice, "native", MPI_INFO_NULL), MPI_ERR_IO));
  MPI_Type_free(&twice);
  MPI_File_close(&file);
}

TEST(Files, NonblockingCollectivesStartWithoutTheOthersAndEndInAnyOrder) {
  const ScratchFile file;
  interleave(file);
  constexpr int calls = 4;
  constexpr int count = 3000;
  const Ints own = counting(calls * count, world.rank, world.size);
  MPI_Request requests[calls];
  if (world.rank > 0) MPI_Recv(nullptr, 0, MPI_INT, world.left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (std::ptrdiff_t call = 0; call < calls; ++call)
    MPI_File_iwrite_all(file, &own[call * count], count, MPI_INT, &requests[call]);
  if (world.right > 0) MPI_Send(nullptr, 0, MPI_INT, world.right, 0, MPI_COMM_WORLD);
  for (int call = 0; call < calls; ++call)
    MPI_Wait(&requests[(world.rank + call) % calls], MPI_STATUS_IGNORE);
  EXPECT_TRUE(same(file.contents(), counting(calls * count * world.size)));
}

TEST(Files, TheSharedPointerGivesEachPlaceOnceAndOrderedCallsGoByRank) {
  const ScratchFile file;
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  for (const int value : counting(200, world.rank, world.size))
    MPI_File_write_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
  const int unordered = 200 * world.size;
  const Ints own = counting(world.rank, unordered + world.rank * (world.rank - 1) / 2);
  MPI_File_write_ordered(file, own.data(), world.rank, MPI_INT, MPI_STATUS_IGNORE);
  Ints written = file.contents();
  std::sort(written.begin(), written.begin() + unordered);
  EXPECT_TRUE(same(written, counting(unordered + world.size * (world.size - 1) / 2)));

  MPI_File_seek_shared(file, unordered - std::ssize(written), MPI_SEEK_END);
  Ints back = blank(world.rank);
  MPI_File_read_ordered_begin(file, back.data(), world.rank, MPI_INT);
  MPI_File_read_ordered_end(file, back.data(), MPI_STATUS_IGNORE);
  EXPECT_TRUE(same(back, own));
}

TEST(Files, ASequentialFileTakesItsNewViewAtTheSharedPointer) {
  const ScratchFile file{MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL};
  MPI_File_write_ordered(file, &world.rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "internal", MPI_INFO_NULL);
  const int next = world.size + world.rank;
  MPI_File_write_ordered(file, &next, 1, MPI_INT, MPI_STATUS_IGNORE);
  EXPECT_TRUE(same(file.contents(), counting(2 * world.size)));
  file.return_errors();
  EXPECT_TRUE(refused(MPI_File_seek(file, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION, "SEQUENTIAL"));
}

TEST(Files, AtomicAccessesAreSeenWholeOrNotAtAll) {
  const ScratchFile file;
  file.view(0, MPI_INT, spaced_ints(2 * int_size));
  MPI_File_set_atomicity(file, 1);
  constexpr int count = 100;
  for (int round = 0; round < 30; ++round) {
    Ints data(count, round * world.size + world.rank);
    MPI_File_write_at(file, 0, data.data(), count, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 0, data.data(), count, MPI_INT, MPI_STATUS_IGNORE);
    EXPECT_EQ(std::ranges::count(data, data[0]), count);
  }
}

}  // namespace
