target_sources(tessera_engine PRIVATE
  agreement.cpp
  deaths.cpp
  note.cpp
  recovery.cpp
  revocation.cpp
  sentry.cpp
  trouble.cpp
)
