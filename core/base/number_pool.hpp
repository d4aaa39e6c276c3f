// Numbers for objects that a program may create any number of times, such as sessions and attribute keys.
#pragma once

#include <set>

#include "core/base/error.hpp"

namespace tessera {

// Counts up, so that a freed number stays invalid for as long as possible. After the last it begins again,
// and passes over those that are still in use.
class NumberPool {
 public:
  NumberPool(int first, int last) : first_{first}, last_{last}, next_{first} {}

  int take() {
    if (std::ssize(in_use_) > last_ - first_) fail(MPI_ERR_NO_MEM, "too many objects of this kind exist");
    while (true) {
      const int number = next_;
      next_ = number == last_ ? first_ : number + 1;
      if (in_use_.insert(number).second) return number;
    }
  }

  void give_back(int number) { in_use_.erase(number); }

 private:
  int first_;
  int last_;
  int next_;
  std::set<int> in_use_;
};

// Keeps a number until it is destroyed.
class PooledNumber {
 public:
  explicit PooledNumber(NumberPool& pool) : pool_{pool}, value_{pool.take()} {}
  ~PooledNumber() { pool_.give_back(value_); }
  PooledNumber(const PooledNumber&) = delete;
  PooledNumber& operator=(const PooledNumber&) = delete;

  int value() const { return value_; }

 private:
  NumberPool& pool_;
  int value_;
};

}  // namespace tessera
