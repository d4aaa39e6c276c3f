#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <set>

#include "core/base/error.hpp"
#include "engine/objects/datatype/external32.hpp"
#include "engine/objects/datatype/loop.hpp"
#include "tests/unit/datatype/type_map.hpp"

namespace tessera {
namespace {

using Bytes = std::vector<std::byte>;

const Datatype& named(MPI_Datatype handle) {
  define_predefined_datatypes();
  return predefined_datatype(handle);
}

int error_class_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.error_class();
  }
  return MPI_SUCCESS;
}

void for_random_types(const std::function<void(const ModelledType&, RandomTypes&)>& check) {
  define_predefined_datatypes();
  for (unsigned seed = 0; seed < 1500 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomTypes random{seed};
    const ModelledType sample = random.any(static_cast<int>(1 + seed % 4));
    sample.type->commit();
    check(sample, random);
  }
}

// Random bytes for some items of a type, with a margin that nothing may touch.
struct Memory {
  Memory(const ModelledType& sample, Count count, RandomTypes& random)
      : places{sample.map.byte_displacements(count)} {
    constexpr Count margin = 64;
    const Count lowest = places.empty() ? 0 : std::ranges::min(places);
    bytes.resize((places.empty() ? 0 : std::ranges::max(places)) - lowest + 2 * margin);
    for (Count& place : places) place += margin - lowest;
    for (const Count place : places) bytes[place] = static_cast<std::byte>(random.between(1, 255));
    buffer = {displaced(bytes.data(), margin - lowest), count, sample.type.get()};
  }

  Bytes packed() const {
    Bytes all;
    for (const Count place : places) all.push_back(bytes[place]);
    return all;
  }

  bool overlaps() const { return std::set(places.begin(), places.end()).size() != places.size(); }

  Counts places;
  Bytes bytes;
  Buffer buffer{};
};

void in_random_pieces(Count bytes, RandomTypes& random, const std::function<void(Count, Count)>& move) {
  for (Count end = bytes; end > 0;) {  // Backwards, so that writing past a piece shows.
    const Count length =
        random.between(0, 1) == 0 ? random.between(1, end) : random.between(1, std::min<Count>(end, 9));
    end -= length;
    move(end, length);
  }
}

TEST(RandomType, HasTheBoundsOfItsTypeMap) {
  for_random_types([](const ModelledType& sample, RandomTypes&) {
    EXPECT_EQ(sample.type->size, std::ssize(sample.map.byte_displacements(1)));
    EXPECT_EQ(sample.type->lower_bound(), sample.map.bounds().lower);
    EXPECT_EQ(sample.type->extent, sample.map.bounds().extent);
    EXPECT_EQ(sample.type->true_lower_bound, sample.map.true_bounds().lower);
    EXPECT_EQ(sample.type->true_extent, sample.map.true_bounds().extent);
  });
}

TEST(RandomType, IsContiguousExactlyIfItsItemsFormOneRun) {
  for_random_types([](const ModelledType& sample, RandomTypes&) {
    const Counts places = sample.map.byte_displacements(2);
    const auto gap =
        std::ranges::adjacent_find(places, [](Count one, Count next) { return next != one + 1; });
    EXPECT_EQ(sample.type->contiguous != 0, gap == places.end());
  });
}

TEST(RandomType, PacksInAnyPieces) {
  for_random_types([](const ModelledType& sample, RandomTypes& random) {
    const Memory memory{sample, random.between(1, 5), random};
    Bytes packed(memory.places.size());
    in_random_pieces(std::ssize(packed), random, [&](Count offset, Count length) {
      pack(memory.buffer, offset, std::span{packed}.subspan(offset, length));
    });
    EXPECT_TRUE(packed == memory.packed());
  });
}

TEST(RandomType, UnpacksInAnyPiecesAndLeavesItsHolesAlone) {
  for_random_types([](const ModelledType& sample, RandomTypes& random) {
    const Count count = random.between(1, 5);
    const Memory source{sample, count, random};
    const Memory target{sample, count, random};
    const Bytes packed = source.packed();
    in_random_pieces(std::ssize(packed), random, [&](Count offset, Count length) {
      unpack(target.buffer, offset, std::span{packed}.subspan(offset, length));
    });
    EXPECT_TRUE(target.bytes == source.bytes);
  });
}

TEST(RandomType, CopiesToAnyOtherAsFarAsBothReach) {
  for_random_types([](const ModelledType& sample, RandomTypes& random) {
    const ModelledType other = random.any(2);
    other.type->commit();
    const Memory source{sample, random.between(1, 5), random};
    const Memory target{other, random.between(1, 5), random};
    if (target.overlaps()) return;
    Bytes expected = target.packed();
    const Count fitting = std::min(source.buffer.bytes(), target.buffer.bytes());
    std::copy_n(source.packed().begin(), fitting, expected.begin());
    EXPECT_EQ(copy(source.buffer, target.buffer), fitting);
    EXPECT_TRUE(target.packed() == expected);
  });
}

TEST(RandomType, IsVisitedInMaximalRuns) {
  for_random_types([](const ModelledType& sample, RandomTypes& random) {
    const Counts places = sample.map.byte_displacements(3);
    const Count offset = random.between(0, std::ssize(places));
    const Count bytes = random.between(0, std::ssize(places) - offset);
    Counts visited;
    for_each_run({nullptr, 3, sample.type.get()}, offset, bytes, [&](std::byte* address, Count length) {
      const auto start = reinterpret_cast<Count>(address);
      EXPECT_TRUE(length > 0 && (visited.empty() || visited.back() + 1 != start));
      for (Count byte = 0; byte < length; ++byte) visited.push_back(start + byte);
    });
    EXPECT_TRUE(visited == Counts(places.begin() + offset, places.begin() + offset + bytes));
  });
}

TEST(RandomType, CountsTheElementsInAnyPrefix) {
  for_random_types([](const ModelledType& sample, RandomTypes&) {
    TypeMap two;
    two.append(sample.map, 2, 0);
    Count bytes = 0;
    for (Count elements = 0; elements < std::ssize(two.entries); ++elements) {
      ASSERT_EQ(sample.type->elements_in(bytes), elements);
      ASSERT_EQ(sample.type->bytes_of_elements(elements), bytes);
      const Count size = two.entries[elements].basic->size;
      ASSERT_EQ(sample.type->elements_in(bytes + 1), size == 1 ? elements + 1 : MPI_UNDEFINED);
      bytes += size;
    }
  });
}

TEST(RandomType, HashesAsTheFlatListOfItsElementsDoes) {
  for_random_types([](const ModelledType& sample, RandomTypes&) {
    TypeMap three;
    three.append(sample.map, 3, 0);
    std::vector<Ref<const Datatype>> types;
    types.reserve(three.entries.size());
    for (const TypeMap::Entry& entry : three.entries) types.emplace_back(*entry.basic);
    const auto flat = struct_type(Counts(types.size(), 1), Counts(types.size(), 0), types);
    EXPECT_EQ(sample.type->signature_hash(3), flat->signature_hash(1));
  });
}

TEST(RandomType, SurvivesExternal32) {
  for_random_types([](const ModelledType& sample, RandomTypes& random) {
    const Memory source{sample, 2, random};
    const Memory target{sample, 2, random};
    Bytes external(external32_bytes(source.buffer));
    pack_external32(source.buffer, external.data());
    unpack_external32(target.buffer, external.data());
    EXPECT_TRUE(target.bytes == source.bytes);
  });
}

TEST(Signature, DependsOnKindOrderAndNumber) {
  const auto int_first = struct_type({1, 1}, {0, 4}, {named(MPI_INT), named(MPI_FLOAT)});
  const auto float_first = struct_type({1, 1}, {0, 4}, {named(MPI_FLOAT), named(MPI_INT)});
  EXPECT_NE(int_first->signature_hash(1), float_first->signature_hash(1));
  EXPECT_NE(named(MPI_INT).signature_hash(2), named(MPI_FLOAT).signature_hash(2));
  EXPECT_NE(named(MPI_INT).signature_hash(2), named(MPI_INT).signature_hash(3));
  EXPECT_EQ(named(MPI_INT).signature_hash(Count{1} << 41), named(MPI_2INT).signature_hash(Count{1} << 40));
}

TEST(Packing, MovesRunsOfEveryLength) {
  RandomTypes random{1};
  for (Count length = 1; length <= 70; ++length) {
    const Counts scattered{900, 0, 300, 100, 800, 500, 400};
    ModelledType sample{indexed_block_type(length, scattered, Unit::bytes, named(MPI_CHAR))};
    for (const Count place : scattered) sample.map.append({{{0, &named(MPI_CHAR)}}}, length, place);
    sample.type->commit();
    const Memory source{sample, 200, random};
    const Memory target{sample, 200, random};
    copy(source.buffer, target.buffer);
    EXPECT_TRUE(target.bytes == source.bytes) << length;
  }
}

TEST(Commit, JoinsNestedVectorsIntoOneLoop) {
  const auto pair = vector_type(2, 1, 2, Unit::extents, named(MPI_DOUBLE));
  const auto many = vector_type(1000, 1, 32, Unit::bytes, *pair);
  const Repetition& loop = many->layout().loop->repetition;
  EXPECT_EQ(loop.count, 2000);
  EXPECT_EQ(loop.stride, 16);
  EXPECT_EQ(loop.body->kind, Loop::Kind::run);
}

TEST(Commit, SharesLoopsSoThatVastTypesStaySmallAndSeekable) {
  // Each level holds the one below twice, and then one more byte.
  constexpr int levels = 50;
  Ref<Datatype> type = contiguous_type(1, named(MPI_CHAR));
  for (int level = 0; level < levels; ++level) {
    const Count extent = type->extent;
    type = struct_type({1, 1, 1}, {0, extent + 1, 2 * extent + 2}, {*type, *type, named(MPI_CHAR)});
  }
  type->commit();
  EXPECT_EQ(type->size, (Count{2} << levels) - 1);
  Counts visited;
  for_each_run({nullptr, 1, type.get()}, type->size - 2, 2,
               [&](std::byte* address, Count) { visited.push_back(reinterpret_cast<Count>(address)); });
  EXPECT_EQ(visited, (Counts{type->extent - 3, type->extent - 1}));
}

TEST(Nesting, WorksUpToItsLimitAndIsThenRefused) {
  Ref<Datatype> type = contiguous_type(1, named(MPI_CHAR));
  const auto deepen = [&] { type = struct_type({1, 1}, {0, type->extent + 1}, {*type, named(MPI_CHAR)}); };
  for (int depth = 1; depth < Datatype::deepest_nesting; ++depth) deepen();
  EXPECT_EQ(error_class_of(deepen), MPI_ERR_TYPE);

  type->commit();
  Bytes memory(type->extent);
  for (std::size_t place = 0; place < memory.size(); place += 2) memory[place] = std::byte{7};
  Bytes packed(type->size);
  pack({memory.data(), 1, type.get()}, 0, packed);
  EXPECT_EQ(std::ranges::count(packed, std::byte{7}), Datatype::deepest_nesting);
}

TEST(Constructors, RefuseSizesAndBoundsBeyond64Bits) {
  constexpr Count huge = Count{1} << 62;
  const Datatype& old = named(MPI_INT);
  const std::function<void()> attempts[] = {
      [&] { contiguous_type(huge, old); },
      [&] { vector_type(huge, huge, 0, Unit::bytes, old); },
      [&] { vector_type(3, 1, huge, Unit::bytes, old); },
      [&] { indexed_block_type(1, {huge}, Unit::extents, old); },
      [&] {
        indexed_block_type(1, {-huge, huge}, Unit::bytes, old);
      },
      [&] {
        resized_type(old, {huge, huge});
      },
      [&] {
        subarray_type({{huge / 4, 4}, {1, 1}, {0, 0}, MPI_ORDER_C}, old);
      },
  };
  for (const auto& attempt : attempts) EXPECT_EQ(error_class_of(attempt), MPI_ERR_VALUE_TOO_LARGE);
}

template <class T>
void expect_external32(MPI_Datatype handle, T value, std::vector<unsigned char> expected) {
  const Buffer buffer{&value, 1, &named(handle)};
  std::vector<unsigned char> external(external32_bytes(buffer));
  pack_external32(buffer, reinterpret_cast<std::byte*>(external.data()));
  EXPECT_EQ(external, expected) << named(handle).name;
  T read{};
  unpack_external32({&read, 1, &named(handle)}, reinterpret_cast<std::byte*>(expected.data()));
  EXPECT_TRUE(read == value) << named(handle).name;
}

TEST(External32, IsBigEndianWithTheStandardsSizes) {
  expect_external32(MPI_INT, 0x01020304, {1, 2, 3, 4});
  expect_external32(MPI_LONG, -2L, {0xff, 0xff, 0xff, 0xfe});
  expect_external32(MPI_UNSIGNED_LONG, 0xfffffffeUL, {0xff, 0xff, 0xff, 0xfe});
  expect_external32(MPI_WCHAR, L'\xabcd', {0xab, 0xcd});
  expect_external32(MPI_DOUBLE, -1.5, {0xbf, 0xf8, 0, 0, 0, 0, 0, 0});
  expect_external32(MPI_C_COMPLEX, std::pair{1.0F, 2.0F}, {0x3f, 0x80, 0, 0, 0x40, 0, 0, 0});
  expect_external32(MPI_LONG_INT, std::pair{-1L, 2}, {0xff, 0xff, 0xff, 0xff, 0, 0, 0, 2});
  expect_external32(MPI_LONG_DOUBLE, 1.5L + 0x1p-63L,
                    {0x3f, 0xff, 0x80, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0});
}

}  // namespace
}  // namespace tessera
