#pragma once

// After PMPI_Name, gives it the name MPI_Name too, which a profiler may replace.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define TESSERA_WEAK_TWIN(name) [[gnu::weak, gnu::alias("P" #name)]] decltype(P##name) name
