target_sources(tessera_launcher PRIVATE refusal.cpp text.cpp variables.cpp)
