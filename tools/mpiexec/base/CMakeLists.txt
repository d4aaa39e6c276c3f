target_sources(tessera_launcher PRIVATE pipe.cpp refusal.cpp shell.cpp text.cpp variables.cpp)
