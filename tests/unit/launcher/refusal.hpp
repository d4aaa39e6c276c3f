#pragma once

#include <gtest/gtest.h>

#include "tools/mpiexec/base/text.hpp"

template <typename Action>
testing::AssertionResult is_refused_with(std::string_view part, Action action) {
  try {
    action();
  } catch (const tessera::launcher::Refusal& refusal) {
    if (std::string_view(refusal.what()).find(part) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "refused with: " << refusal.what();
  }
  return testing::AssertionFailure() << "accepted";
}
