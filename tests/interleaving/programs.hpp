// What the tests of the product's protocols have in common.
#pragma once

#include <gtest/gtest.h>

#include "explorer.hpp"
#include "rank.hpp"

namespace tessera::interleaving {

inline Program started(const rank::Job& job) {
  Program program;
  for (int process = 0; process < job.size; ++process)
    program.prelude.push_back({process, [=] { rank::start(job, process); }});
  return program;
}

inline Program with_threads(Program program, std::vector<Thread> threads) {
  program.threads = std::move(threads);
  return program;
}

inline void expect_sound(const Program& program) {
  const Verdict verdict = explore(program);
  EXPECT_EQ(verdict.fault, "") << verdict.history;
  EXPECT_GT(verdict.executions, 1U);
  std::printf("             %llu executions\n", static_cast<unsigned long long>(verdict.executions));
}

inline std::string fault_of(Program program, Weakening::Kind kind, int process) {
  program.weakening = {kind, process};
  return explore(program).fault;
}

}  // namespace tessera::interleaving
