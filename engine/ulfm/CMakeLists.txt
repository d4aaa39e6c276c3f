target_sources(tessera_engine PRIVATE
  agreement.cpp
  assembly.cpp
  creation.cpp
  deaths.cpp
  note.cpp
  recovery.cpp
  revocation.cpp
  sentry.cpp
  trouble.cpp
)
