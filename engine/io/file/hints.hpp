#pragma once

#include "core/base/object.hpp"
#include "info/key_values.hpp"

namespace tessera::io {

enum class Choice { automatic, enable, disable };

// The hints that have an effect. They are plain data, as all ranks take those of rank 0.
struct Hints {
  Count aggregators = 1;
  Count window_size = 1 << 20;
  Choice aggregate_reads = Choice::automatic;
  Choice aggregate_writes = Choice::automatic;
  Choice sieve_reads = Choice::automatic;
  Count sieve_size = 256 << 10;
  bool syncs_on_close = true;
  int permissions = -1;   // Of a new file, if they were given.
  Count stripe_size = 0;  // As the fs component reports it. window_size is a multiple of it.
  Count stripe_count = 0;

  bool has_several_servers() const { return stripe_count > 1 || stripe_count == -1; }
  // Changes the defaults so that each aggregator writes whole stripes, to few servers.
  void follow_stripes(Count size, Count count);
  // Ignores unknown keys and invalid values, as the standard asks.
  void take(const KeyValues& given, int ranks);
  KeyValues in_effect() const;
};

// The hint that only MPI_File_open takes.
int permissions_in(const KeyValues& given);

}  // namespace tessera::io
