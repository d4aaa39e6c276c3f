target_sources(tessera_launcher PRIVATE capture.cpp input.cpp lines.cpp output.cpp sink.cpp)
