// Datatypes, packing and operators, through the API.
#include <string>
#include <vector>

#include "support/support.hpp"

namespace {

using Addresses = std::vector<MPI_Aint>;
using Counts = std::vector<MPI_Count>;
using Types = std::vector<MPI_Datatype>;

class Datatypes : public testing::Test {
 protected:
  MPI_Datatype type = MPI_DATATYPE_NULL;

 private:
  ErrorsReturn errors_return_;
};

using Packing = Datatypes;
using Operators = Datatypes;

struct Decoded {
  int combiner = 0;
  Ints integers{};
  Addresses addresses{};
  Counts counts{};
  Types types{};

  bool operator==(const Decoded&) const = default;
};

Decoded decode(MPI_Datatype type) {
  Decoded decoded;
  MPI_Count integers = 0, addresses = 0, counts = 0, types = 0;
  MPI_Type_get_envelope_c(type, &integers, &addresses, &counts, &types, &decoded.combiner);
  decoded.integers.resize(integers);
  decoded.addresses.resize(addresses);
  decoded.counts.resize(counts);
  decoded.types.resize(types);
  EXPECT_EQ(MPI_Type_get_contents_c(type, integers, addresses, counts, types, decoded.integers.data(),
                                    decoded.addresses.data(), decoded.counts.data(), decoded.types.data()),
            MPI_SUCCESS);
  return decoded;
}

Decoded decode_and_free(MPI_Datatype& type) {
  Decoded decoded = decode(type);
  EXPECT_EQ(MPI_Type_free(&type), MPI_SUCCESS);
  return decoded;
}

std::string name_of(MPI_Datatype type) {
  char name[MPI_MAX_OBJECT_NAME] = "?";
  int length = 0;
  MPI_Type_get_name(type, name, &length);
  return {name, static_cast<std::size_t>(length)};
}

MPI_Count size_of(MPI_Datatype type) {
  MPI_Count size = -1;
  MPI_Type_size_c(type, &size);
  return size;
}

const Ints lengths{1, 2};
const Ints places{7, 3};
const Addresses addresses{16, 0};
const Types members{MPI_INT, MPI_CHAR};
const Ints distributions{MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};

TEST_F(Datatypes, DecodeToTheArgumentsThatMadeThem) {
  MPI_Type_dup(MPI_INT, &type);
  EXPECT_EQ(decode_and_free(type), (Decoded{MPI_COMBINER_DUP, {}, {}, {}, {MPI_INT}}));
  MPI_Type_contiguous(3, MPI_INT, &type);
  EXPECT_EQ(decode_and_free(type), (Decoded{MPI_COMBINER_CONTIGUOUS, {3}, {}, {}, {MPI_INT}}));
  MPI_Type_vector(3, 2, -5, MPI_INT, &type);
  EXPECT_EQ(decode_and_free(type), (Decoded{MPI_COMBINER_VECTOR, {3, 2, -5}, {}, {}, {MPI_INT}}));
  MPI_Type_create_hvector(3, 2, 20, MPI_INT, &type);
  EXPECT_EQ(decode_and_free(type), (Decoded{MPI_COMBINER_HVECTOR, {3, 2}, {20}, {}, {MPI_INT}}));
  MPI_Type_indexed(2, lengths.data(), places.data(), MPI_INT, &type);
  EXPECT_EQ(decode_and_free(type), (Decoded{MPI_COMBINER_INDEXED, {2, 1, 2, 7, 3}, {}, {}, {MPI_INT}}));
  MPI_Type_create_hindexed(2, lengths.data(), addresses.data(), MPI_INT, &type);
  EXPECT_EQ(decode_and_free(type), (Decoded{MPI_COMBINER_HINDEXED, {2, 1, 2}, addresses, {}, {MPI_INT}}));
  MPI_Type_create_indexed_block(2, 4, places.data(), MPI_INT, &type);
  EXPECT_EQ(decode_and_free(type), (Decoded{MPI_COMBINER_INDEXED_BLOCK, {2, 4, 7, 3}, {}, {}, {MPI_INT}}));
  MPI_Type_create_hindexed_block(2, 4, addresses.data(), MPI_INT, &type);
  EXPECT_EQ(decode_and_free(type), (Decoded{MPI_COMBINER_HINDEXED_BLOCK, {2, 4}, addresses, {}, {MPI_INT}}));
  MPI_Type_create_struct(2, lengths.data(), addresses.data(), members.data(), &type);
  EXPECT_EQ(decode_and_free(type), (Decoded{MPI_COMBINER_STRUCT, {2, 1, 2}, addresses, {}, members}));
  MPI_Type_create_struct(0, nullptr, nullptr, nullptr, &type);
  EXPECT_EQ(decode_and_free(type), (Decoded{MPI_COMBINER_STRUCT, {0}}));
  MPI_Type_create_resized(MPI_INT, -4, 12, &type);
  EXPECT_EQ(decode_and_free(type), (Decoded{MPI_COMBINER_RESIZED, {}, {-4, 12}, {}, {MPI_INT}}));
  MPI_Type_create_subarray(2, places.data(), lengths.data(), Ints{5, 0}.data(), MPI_ORDER_C, MPI_INT, &type);
  EXPECT_EQ(decode_and_free(type),
            (Decoded{MPI_COMBINER_SUBARRAY, {2, 7, 3, 1, 2, 5, 0, MPI_ORDER_C}, {}, {}, {MPI_INT}}));
}

TEST_F(Datatypes, MadeWithLargeCountsDecodeOnlyAsSuch) {
  MPI_Type_create_hvector_c(3, 2, 20, MPI_INT, &type);
  int number = 0;
  EXPECT_EQ(class_of(MPI_Type_get_envelope(type, &number, &number, &number, &number)), MPI_ERR_TYPE);
  EXPECT_EQ(decode_and_free(type), (Decoded{MPI_COMBINER_HVECTOR, {}, {}, {3, 2, 20}, {MPI_INT}}));
  MPI_Type_create_resized_c(MPI_INT, -4, 12, &type);
  EXPECT_EQ(decode_and_free(type), (Decoded{MPI_COMBINER_RESIZED, {}, {}, {-4, 12}, {MPI_INT}}));
  MPI_Type_create_subarray_c(1, Counts{9}.data(), Counts{4}.data(), Counts{2}.data(), MPI_ORDER_C, MPI_INT,
                             &type);
  EXPECT_EQ(decode_and_free(type),
            (Decoded{MPI_COMBINER_SUBARRAY, {1, MPI_ORDER_C}, {}, {9, 4, 2}, {MPI_INT}}));
  MPI_Type_create_darray_c(2, 1, 2, Counts{6, 8}.data(), distributions.data(), places.data(), lengths.data(),
                           MPI_ORDER_C, MPI_INT, &type);
  const Ints integers{2, 1, 2, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, 7, 3, 1, 2, MPI_ORDER_C};
  EXPECT_EQ(decode_and_free(type), (Decoded{MPI_COMBINER_DARRAY, integers, {}, {6, 8}, {MPI_INT}}));
}

TEST_F(Datatypes, KeepTheirPartsAliveAndRefuseASecondFree) {
  MPI_Datatype part = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(3, MPI_INT, &part);
  MPI_Type_contiguous(2, part, &type);
  MPI_Datatype stale = part;
  MPI_Type_free(&part);
  EXPECT_EQ(class_of(MPI_Type_free(&stale)), MPI_ERR_TYPE);
  part = decode_and_free(type).types.at(0);
  EXPECT_EQ(decode_and_free(part), (Decoded{MPI_COMBINER_CONTIGUOUS, {3}, {}, {}, {MPI_INT}}));
}

TEST_F(Datatypes, TooLargeForAnIntHaveAnUndefinedSizeThere) {
  MPI_Type_contiguous(1 << 30, MPI_DOUBLE, &type);
  int size = 0;
  MPI_Type_size(type, &size);
  EXPECT_EQ(size, MPI_UNDEFINED);
  MPI_Pack_size(1, type, MPI_COMM_SELF, &size);
  EXPECT_EQ(size, MPI_UNDEFINED);
  EXPECT_EQ(size_of(type), MPI_Count{1} << 33);
  MPI_Type_free(&type);
}

TEST_F(Datatypes, AskedForByPropertiesArePredefined) {
  MPI_Datatype again = MPI_DATATYPE_NULL;
  MPI_Type_create_f90_real(10, MPI_UNDEFINED, &type);
  MPI_Type_create_f90_real(10, MPI_UNDEFINED, &again);
  EXPECT_EQ(type, again);
  EXPECT_EQ(size_of(type), 8);
  EXPECT_EQ(decode(type), (Decoded{MPI_COMBINER_F90_REAL, {10, MPI_UNDEFINED}}));
  EXPECT_EQ(class_of(MPI_Type_free(&type)), MPI_ERR_TYPE);
  MPI_Type_create_f90_complex(3, 10, &type);
  EXPECT_EQ(size_of(type), 8);
  MPI_Type_create_f90_integer(5, &type);
  EXPECT_EQ(size_of(type), 4);
  EXPECT_EQ(class_of(MPI_Type_create_f90_integer(39, &type)), MPI_ERR_ARG);

  MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &type);
  EXPECT_EQ(type, MPI_COMPLEX16);
  MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type);
  EXPECT_EQ(type, MPI_DOUBLE_INT);
  MPI_Type_get_value_index(MPI_DOUBLE, MPI_FLOAT, &type);
  EXPECT_EQ(type, MPI_DATATYPE_NULL);
  MPI_Type_get_value_index(MPI_FLOAT, MPI_AINT, &type);
  EXPECT_EQ(type, MPI_DATATYPE_NULL);
}

TEST(OptInUnnamedPairs, DecodeToTheirValueAndIndex) {
  MPI_Datatype pair = MPI_DATATYPE_NULL;
  MPI_Type_get_value_index(MPI_FLOAT, MPI_AINT, &pair);
  EXPECT_EQ(decode(pair), (Decoded{MPI_COMBINER_VALUE_INDEX, {}, {}, {}, {MPI_FLOAT, MPI_AINT}}));
}

TEST_F(Datatypes, CoverThePaddingOfMisalignedParts) {
  MPI_Datatype padded = MPI_DATATYPE_NULL;
  MPI_Type_create_hvector(2, 1, 5, MPI_INT, &padded);  // 9 bytes, and 3 of padding.
  MPI_Type_create_hvector(2, 1, 13, padded, &type);
  MPI_Aint lower = -1;
  MPI_Aint extent = 0;
  MPI_Type_get_extent(type, &lower, &extent);
  EXPECT_EQ(extent, 28);
  MPI_Type_get_true_extent(type, &lower, &extent);
  EXPECT_EQ(extent, 22);
  MPI_Type_free(&type);
  MPI_Type_free(&padded);
}

TEST_F(Datatypes, HaveNamesAndIntegers) {
  EXPECT_EQ(name_of(MPI_DOUBLE_INT), "MPI_DOUBLE_INT");
  EXPECT_EQ(name_of(MPI_DATATYPE_NULL), "MPI_DATATYPE_NULL");
  MPI_Type_dup(MPI_INT, &type);
  EXPECT_EQ(name_of(type), "");
  MPI_Type_set_name(type, " halo  ");
  EXPECT_EQ(name_of(type), " halo");
  MPI_Type_set_name(type, std::string(500, 'x').c_str());
  EXPECT_EQ(name_of(type).size(), MPI_MAX_OBJECT_NAME - 1U);
  EXPECT_EQ(MPI_Type_fromint(MPI_Type_toint(type)), type);
  EXPECT_EQ(MPI_Type_fromint(MPI_Type_toint(MPI_INT)), MPI_INT);
  MPI_Type_free(&type);
}

TEST_F(Datatypes, RefuseBadDescriptions) {
  EXPECT_EQ(class_of(MPI_Type_contiguous(-1, MPI_INT, &type)), MPI_ERR_COUNT);
  EXPECT_EQ(class_of(MPI_Type_vector(1, -1, 1, MPI_INT, &type)), MPI_ERR_ARG);
  EXPECT_EQ(class_of(MPI_Type_indexed(2, nullptr, places.data(), MPI_INT, &type)), MPI_ERR_ARG);
  EXPECT_EQ(class_of(MPI_Type_create_struct(2, lengths.data(), addresses.data(),
                                            Types{MPI_INT, MPI_DATATYPE_NULL}.data(), &type)),
            MPI_ERR_TYPE);
  EXPECT_EQ(class_of(MPI_Type_create_subarray(2, places.data(), lengths.data(), places.data(), MPI_ORDER_C,
                                              MPI_INT, &type)),
            MPI_ERR_ARG);
  EXPECT_EQ(class_of(MPI_Type_create_darray(3, 0, 2, places.data(), distributions.data(), places.data(),
                                            lengths.data(), MPI_ORDER_C, MPI_INT, &type)),
            MPI_ERR_ARG);
  EXPECT_EQ(class_of(MPI_Type_get_contents(MPI_INT, 0, 0, 0, nullptr, nullptr, nullptr)), MPI_ERR_TYPE);
  EXPECT_EQ(type, MPI_DATATYPE_NULL);
}

TEST_F(Packing, AppendsAtThePositionAndTakesAbsoluteAddresses) {
  Ints numbers{1, 2, 3};
  Addresses absolute(2);
  MPI_Get_address(&numbers[2], &absolute[0]);
  absolute[1] = MPI_Aint_add(absolute[0], -8);
  MPI_Type_create_hindexed_block(2, 1, absolute.data(), MPI_INT, &type);
  MPI_Type_commit(&type);

  Ints packed(3);
  int position = 0;
  MPI_Pack(&numbers[1], 1, MPI_INT, packed.data(), 12, &position, MPI_COMM_SELF);
  MPI_Pack(MPI_BOTTOM, 1, type, packed.data(), 12, &position, MPI_COMM_SELF);
  EXPECT_EQ(position, 12);
  EXPECT_EQ(packed, (Ints{2, 3, 1}));

  position = 0;
  MPI_Unpack(packed.data(), 12, &position, MPI_BOTTOM, 1, type, MPI_COMM_SELF);
  EXPECT_EQ(position, 8);
  EXPECT_EQ(numbers, (Ints{3, 2, 2}));
  MPI_Type_free(&type);
}

TEST_F(Packing, NeverGoesPastItsBuffer) {
  Ints packed{0, 0};
  int position = 4;
  EXPECT_EQ(class_of(MPI_Pack(places.data(), 2, MPI_INT, packed.data(), 8, &position, MPI_COMM_SELF)),
            MPI_ERR_TRUNCATE);
  EXPECT_EQ(class_of(MPI_Unpack(places.data(), 8, &position, packed.data(), 2, MPI_INT, MPI_COMM_SELF)),
            MPI_ERR_TRUNCATE);
  EXPECT_EQ(class_of(MPI_Pack(nullptr, 1, MPI_INT, packed.data(), 8, &position, MPI_COMM_SELF)),
            MPI_ERR_BUFFER);
  EXPECT_EQ(position, 4);
  EXPECT_EQ(packed, (Ints{0, 0}));
}

TEST_F(Packing, InExternal32UsesTheStandardsSizes) {
  long number = -2;
  std::vector<unsigned char> external(4);
  MPI_Aint size = 0, position = 0;
  MPI_Pack_external_size("external32", 1, MPI_LONG, &size);
  MPI_Pack_external("external32", &number, 1, MPI_LONG, external.data(), size, &position);
  EXPECT_EQ(position, 4);
  EXPECT_EQ(external, (std::vector<unsigned char>{0xff, 0xff, 0xff, 0xfe}));
  number = position = 0;
  MPI_Unpack_external("external32", external.data(), size, &position, &number, 1, MPI_LONG);
  EXPECT_EQ(number, -2);
  EXPECT_EQ(class_of(MPI_Pack_external_size("native", 1, MPI_LONG, &size)), MPI_ERR_UNSUPPORTED_DATAREP);
}

// Also adds the size of its datatype, to show that it got the user's handle and may call MPI.
template <class Integer>
void subtract(void* in, void* inout, Integer* count, MPI_Datatype* type) {
  for (Integer index = 0; index < *count; ++index) {
    int& right = static_cast<int*>(inout)[index];
    right = static_cast<int*>(in)[index] - right + static_cast<int>(size_of(*type));
  }
}

TEST_F(Operators, OfUsersGetTheirOperandsInOrder) {
  MPI_Op operators[2];
  MPI_Op_create(subtract<int>, 0, &operators[0]);
  MPI_Op_create_c(subtract<MPI_Count>, 0, &operators[1]);
  for (MPI_Op& op : operators) {
    Ints numbers = lengths;
    MPI_Reduce_local(places.data(), numbers.data(), 2, MPI_INT, op);
    EXPECT_EQ(numbers, (Ints{10, 5}));
    int commutes = 1;
    MPI_Op_commutative(op, &commutes);
    EXPECT_EQ(commutes, 0);
    EXPECT_EQ(MPI_Op_fromint(MPI_Op_toint(op)), op);
    MPI_Op_free(&op);
    EXPECT_EQ(op, MPI_OP_NULL);
  }
}

TEST_F(Operators, RefuseBadUse) {
  Ints numbers = lengths;
  MPI_Op op = MPI_SUM;
  EXPECT_EQ(class_of(MPI_Op_free(&op)), MPI_ERR_OP);
  EXPECT_EQ(class_of(MPI_Op_create(nullptr, 1, &op)), MPI_ERR_ARG);
  EXPECT_EQ(class_of(MPI_Reduce_local(places.data(), numbers.data(), 2, MPI_FLOAT, MPI_BAND)), MPI_ERR_OP);
  EXPECT_EQ(class_of(MPI_Reduce_local(MPI_IN_PLACE, numbers.data(), 2, MPI_INT, MPI_SUM)), MPI_ERR_BUFFER);
  EXPECT_EQ(class_of(MPI_Reduce_local(numbers.data(), numbers.data(), 2, MPI_INT, MPI_SUM)), MPI_ERR_BUFFER);
}

}  // namespace
