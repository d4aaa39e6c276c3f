target_sources(tessera_engine PRIVATE
  access_log.cpp
  caller.cpp
  check.cpp
  findings.cpp
  handles.cpp
  notes.cpp
  one_sided.cpp
  open_calls.cpp
  requests.cpp
  sanitizers.cpp
  sends.cpp
  uses.cpp
)
