target_sources(tessera_launcher PRIVATE refusal.cpp shell.cpp text.cpp variables.cpp)
