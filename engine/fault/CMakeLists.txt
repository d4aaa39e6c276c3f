target_sources(tessera_engine PRIVATE
  agreement.cpp
  deaths.cpp
  recovery.cpp
  revocation.cpp
  sentry.cpp
  trouble.cpp
)
