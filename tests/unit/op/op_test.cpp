#include <gtest/gtest.h>

#include <algorithm>
#include <complex>
#include <random>

#include "core/base/error.hpp"
#include "core/sync/lock.hpp"
#include "engine/objects/datatype/constructors.hpp"
#include "engine/objects/datatype/parameterised.hpp"
#include "engine/objects/op/operator.hpp"
#include "engine/objects/op/services.hpp"

namespace tessera {
namespace {

using enum Operation;

const Datatype& named(MPI_Datatype handle) {
  define_predefined_datatypes();
  return predefined_datatype(handle);
}

const Operator& named(MPI_Op handle) {
  define_predefined_operators();
  return predefined_operator(handle);
}

template <class T>
T plainly(Operation operation, T left, T right) {
  if constexpr (std::is_integral_v<T>) {
    const auto first = static_cast<std::uint64_t>(left);    // NOLINT(bugprone-signed-char-misuse)
    const auto second = static_cast<std::uint64_t>(right);  // NOLINT(bugprone-signed-char-misuse)
    if (operation == sum) return static_cast<T>(first + second);
    if (operation == product) return static_cast<T>(first * second);
    if (operation == bit_and) return left & right;
    if (operation == bit_or) return left | right;
    if (operation == bit_xor) return left ^ right;
    if (operation == logical_and) return left != 0 && right != 0;
    if (operation == logical_or) return left != 0 || right != 0;
    if (operation == logical_xor) return (left != 0) != (right != 0);
  }
  if constexpr (std::totally_ordered<T>) {
    if (operation == minimum) return std::min(left, right);
    if (operation == maximum) return std::max(left, right);
  }
  return operation == sum ? left + right : left * right;
}

template <class T>
T random_value(std::mt19937_64& random) {
  if (random() % 4 == 0) return T{};
  const auto real = [&] { return std::uniform_real_distribution{-9.0, 9.0}(random); };
  if constexpr (std::is_integral_v<T>)
    return static_cast<T>(random());
  else if constexpr (std::totally_ordered<T>)
    return static_cast<T>(real());
  else
    return static_cast<T>(std::complex{real(), real()});
}

// On every instruction set that this CPU has, at odd addresses, and with the result on either operand.
template <class T>
void expect_plain_results(Representation representation, Operation last) {
  std::mt19937_64 random{1};
  for (int number = 0; number <= static_cast<int>(last); ++number) {
    const auto operation = static_cast<Operation>(number);
    for (const Count count : {0, 1, 7, 64, 203}) {
      std::vector<T> operands(3 * (count + 1));
      for (T& value : operands) value = random_value<T>(random);
      const std::size_t array_bytes = (count + 1) * sizeof(T);

      for (int set = 0; set <= static_cast<int>(best_instruction_set()); ++set) {
        for (int result = 0; result < 3; ++result) {
          std::vector<T> expected = operands;
          for (Count index = 0; index < count; ++index)
            expected[result * (count + 1) + index] =
                plainly(operation, operands[index], operands[count + 1 + index]);

          std::vector<std::byte> memory(3 * array_bytes + 1);
          std::byte* start = memory.data() + 1;
          std::memcpy(start, operands.data(), 3 * array_bytes);
          const Kernel kernel = find_kernel(operation, representation, static_cast<InstructionSet>(set));
          kernel(start, start + array_bytes, start + result * array_bytes, count);
          std::vector<T> actual(operands.size());
          std::memcpy(static_cast<void*>(actual.data()), start, 3 * array_bytes);
          ASSERT_TRUE(actual == expected)
              << "representation " << static_cast<int>(representation) << ", operation " << number << ", set "
              << set << ", count " << count;
        }
      }
    }
  }
}

TEST(Kernels, GiveWhatPlainCodeGivesForIntegers) {
  expect_plain_results<std::int8_t>(Representation::int8, logical_xor);
  expect_plain_results<std::int16_t>(Representation::int16, logical_xor);
  expect_plain_results<std::int32_t>(Representation::int32, logical_xor);
  expect_plain_results<std::int64_t>(Representation::int64, logical_xor);
  expect_plain_results<std::uint8_t>(Representation::uint8, logical_xor);
  expect_plain_results<std::uint16_t>(Representation::uint16, logical_xor);
  expect_plain_results<std::uint32_t>(Representation::uint32, logical_xor);
  expect_plain_results<std::uint64_t>(Representation::uint64, logical_xor);
}

TEST(Kernels, GiveWhatPlainCodeGivesForRealAndComplexNumbers) {
  expect_plain_results<float>(Representation::real32, maximum);
  expect_plain_results<double>(Representation::real64, maximum);
  expect_plain_results<long double>(Representation::long_double, maximum);
  expect_plain_results<Real128>(Representation::real128, maximum);
  expect_plain_results<std::complex<float>>(Representation::complex32, product);
  expect_plain_results<std::complex<double>>(Representation::complex64, product);
}

TEST(Kernels, AgreeOnSignedZerosAndNaNs) {
  const double specials[] = {0.0, -0.0, std::numeric_limits<double>::quiet_NaN(), 1.0};
  std::array<double, 19> left{};
  std::array<double, 19> right{};
  for (std::size_t index = 0; index < left.size(); ++index) {
    left[index] = specials[index % 4];
    right[index] = specials[index / 4 % 4];
  }
  for (const Operation operation : {minimum, maximum}) {
    for (int set = 0; set <= static_cast<int>(best_instruction_set()); ++set) {
      std::array<std::uint64_t, 19> bits{};
      find_kernel(operation, Representation::real64, static_cast<InstructionSet>(set))(
          displaced(&left, 0), displaced(&right, 0), displaced(&bits, 0), bits.size());
      for (std::size_t index = 0; index < bits.size(); ++index)
        EXPECT_EQ(bits[index], std::bit_cast<std::uint64_t>(plainly(operation, left[index], right[index])));
    }
  }
}

TEST(Operators, HaveAKernelForEveryNamedTypeThatTheyAccept) {
  named(MPI_INT);
  named(MPI_SUM);
  int pairings = 0;
  for (auto op_number = Operator::handles.null; op_number <= Operator::handles.last; ++op_number) {
    for (auto type_number = Datatype::handles.null; type_number <= Datatype::handles.last; ++type_number) {
      const Operator* op = Predefined<Operator>::find(op_number);
      const Datatype* type = Predefined<Datatype>::find(type_number);
      if (op == nullptr || type == nullptr || !op->applies_to(*type)) continue;
      EXPECT_NE(op->kernel(type->representation()), nullptr) << op->name() << " on " << type->name;
      ++pairings;
    }
  }
  EXPECT_GT(pairings, 300);
}

TEST(Operators, RefuseTypesOutsideTheirFamilies) {
  const auto mixture = struct_type({1, 1}, {0, 4}, {named(MPI_INT), named(MPI_FLOAT)});
  EXPECT_THROW(check_applies(named(MPI_SUM), *mixture), Error);
  EXPECT_THROW(check_applies(named(MPI_BXOR), named(MPI_DOUBLE)), Error);
  EXPECT_THROW(check_applies(named(MPI_MAX), named(MPI_C_COMPLEX)), Error);
  EXPECT_THROW(check_applies(named(MPI_SUM), named(MPI_BYTE)), Error);
  EXPECT_THROW(check_applies(named(MPI_SUM), named(MPI_2INT)), Error);
  EXPECT_THROW(check_applies(named(MPI_MAXLOC), named(MPI_INT)), Error);
  EXPECT_THROW(check_applies(named(MPI_REPLACE), named(MPI_INT)), Error);
  EXPECT_NO_THROW(check_applies(named(MPI_SUM), *contiguous_type(0, named(MPI_INT))));
}

TEST(Reduce, AppliesToTheElementsOfADerivedTypeAndNotToItsHoles) {
  const auto type = indexed_type({2, 1}, {1, 4}, Unit::extents, named(MPI_INT));
  type->commit();
  const std::vector left{1, 2, 3, 4, 5, 6, 7, 8, 9};
  std::vector<int> right(9, 10);
  reduce(named(MPI_SUM), left.data(), right.data(), right.data(), 2, *type);
  EXPECT_EQ(right, (std::vector{10, 12, 13, 10, 15, 16, 17, 10, 19}));
}

// The second pair ties, and the third is a hole.
template <class Value, class Index>
void expect_locations(const Datatype& pair) {
  const auto type = indexed_type({2, 1}, {0, 3}, Unit::extents, pair);
  type->commit();
  const ValueAndIndex<Value, Index> left[] = {{1, 7}, {5, 8}, {0, 0}, {9, 2}};
  const ValueAndIndex<Value, Index> right[] = {{2, 3}, {5, 4}, {1, 1}, {3, 6}};
  for (const auto& [op, indices] : {std::pair{MPI_MINLOC, 7406}, std::pair{MPI_MAXLOC, 3402}}) {
    ValueAndIndex<Value, Index> result[4]{};
    reduce(named(op), left, right, result, 1, *type);
    EXPECT_EQ(result[0].index * 1000 + result[1].index * 100 + result[2].index * 10 + result[3].index,
              indices);
    EXPECT_EQ(result[3].value, op == MPI_MINLOC ? 3 : 9);
  }
}

TEST(Reduce, LocatesExtremesAndBreaksTiesByTheLowerIndex) {
  expect_locations<short, int>(named(MPI_SHORT_INT));
  expect_locations<double, int>(named(MPI_DOUBLE_INT));
  expect_locations<long double, int>(named(MPI_LONG_DOUBLE_INT));
  expect_locations<float, float>(named(MPI_2REAL));
  expect_locations<float, std::int64_t>(*value_index_type(named(MPI_FLOAT), named(MPI_INT64_T)));
}

struct Calls {
  std::vector<Count> counts;
  bool locked = false;
};

// Subtracts every other int, and takes at most 400 at once.
Ref<Operator> subtraction(Calls& calls) {
  const auto subtract = [](void* context, void* in, void* inout, Count count, MPI_Datatype) {
    static_cast<Calls*>(context)->counts.push_back(count);
    static_cast<Calls*>(context)->locked |= library_lock::held();
    for (Count item = 0; item < count; ++item) {
      int& right = static_cast<int*>(inout)[2 * item];
      right = static_cast<int*>(in)[2 * item] - right;
    }
  };
  return make<Operator>(UserFunction{subtract, &calls, 400}, false);
}

TEST(Reduce, CallsAUsersOperatorInOrderInPiecesAndWithoutTheLock) {
  const auto type = resized_type(named(MPI_INT), {0, 2 * sizeof(int)});
  type->commit();
  for (int place = 0; place < 3; ++place) {
    std::vector<int> arrays[] = {std::vector(2000, 9), std::vector(2000, 2), std::vector(2000, 0)};
    std::vector<int> expected = arrays[place];
    for (std::size_t index = 0; index < expected.size(); index += 2) expected[index] = 7;
    Calls calls;
    library_lock::acquire();
    reduce(*subtraction(calls), arrays[0].data(), arrays[1].data(), arrays[place].data(), 1000, *type);
    library_lock::release();
    EXPECT_EQ(arrays[place], expected);
    EXPECT_EQ(calls.counts, (std::vector<Count>{400, 400, 200}));
    EXPECT_FALSE(calls.locked);
  }
}

TEST(Services, ReportFailuresAsCodes) {
  int numbers[] = {1, 2, 0};
  const tessera_buffer two{numbers, 2, &named(MPI_INT)};
  const tessera_buffer one{numbers + 2, 1, &named(MPI_INT)};
  EXPECT_EQ(data_services().copy(&two, &one), MPI_ERR_TRUNCATE);
  EXPECT_EQ(numbers[2], 1);
  EXPECT_EQ(data_services().reduce(&named(MPI_BOR), numbers, numbers + 1, numbers + 2, 1, &named(MPI_FLOAT)),
            MPI_ERR_OP);
}

}  // namespace
}  // namespace tessera
