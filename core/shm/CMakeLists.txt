target_sources(tessera_core PRIVATE
  arena.cpp
  huge_pages.cpp
  job_memory.cpp
)
