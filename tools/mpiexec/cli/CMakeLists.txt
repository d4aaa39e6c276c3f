target_sources(tessera_launcher PRIVATE flags.cpp hosts.cpp options.cpp policy.cpp spawn_request.cpp)
