#include "core/base/number_pool.hpp"

#include <gtest/gtest.h>

#include <climits>

namespace tessera {
namespace {

TEST(NumberPool, AfterTheLastNumberItPassesOverThoseInUse) {
  NumberPool pool{INT_MAX - 2, INT_MAX};
  const PooledNumber oldest{pool};
  for (const int next : {INT_MAX - 1, INT_MAX, INT_MAX - 1, INT_MAX})
    EXPECT_EQ(PooledNumber{pool}.value(), next);
}

TEST(NumberPool, RefusesWhenAllAreInUse) {
  NumberPool pool{INT_MAX, INT_MAX};
  const PooledNumber only{pool};
  EXPECT_THROW(pool.take(), Error);
}

}  // namespace
}  // namespace tessera
