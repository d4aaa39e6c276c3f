target_sources(tessera_engine PRIVATE
  file.cpp
  hints.cpp
  management.cpp
  opening.cpp
  representation.cpp
  shared_pointer.cpp
  view.cpp
)
