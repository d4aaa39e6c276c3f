// The reports of hooks, such as that of --profile, from ranks that have ended without MPI_Finalize.
#pragma once

#include <map>

#include "tools/mpiexec/tree/protocol.hpp"

namespace tessera::launcher {

class InterimReports {
 public:
  void add(JobNumber job, std::string reports);

  // Has the hooks print those of each job, and returns what they have said.
  Words print();

 private:
  // The time of a merge grows with both parts, so a part is merged only with one of equally many ranks.
  struct Part {
    std::string reports;
    int ranks;
  };

  std::map<JobNumber, std::vector<Part>> parts_;
};

}  // namespace tessera::launcher
