# Boost::headers, which is all of Boost that Tessera uses. Since CMake 3.30 find_package(Boost) wants the files that
# come with Boost's compiled libraries, and packages of the headers alone lack them.
find_path(Boost_INCLUDE_DIR boost/version.hpp REQUIRED
  HINTS ${Boost_ROOT} ${BOOST_ROOT} ENV Boost_ROOT ENV BOOST_ROOT PATH_SUFFIXES include)

file(STRINGS ${Boost_INCLUDE_DIR}/boost/version.hpp boost_version REGEX "^#define BOOST_VERSION ")
string(REGEX MATCH "[0-9]+" boost_version "${boost_version}")
if(NOT boost_version GREATER_EQUAL 107400)
  message(FATAL_ERROR "Tessera needs Boost 1.74 or later, but ${Boost_INCLUDE_DIR} holds an older one. "
    "Name the folder of newer headers in Boost_INCLUDE_DIR.")
endif()

add_library(Boost::headers INTERFACE IMPORTED)
target_include_directories(Boost::headers INTERFACE ${Boost_INCLUDE_DIR})
