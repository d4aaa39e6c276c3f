target_sources(tessera_launcher PRIVATE daemons.cpp fence_server.cpp job.cpp jobs.cpp
  singleton_client.cpp supervisor.cpp)
