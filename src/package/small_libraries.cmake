# Random123 and libcsv are in Debian, but not in conda-forge or among most sites' modules.
# Where the system lacks one, its release is downloaded. Defines RANDOM123_INCLUDE_DIR and the target libcsv.
include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

function(perfsweep_download name url sha256)
  message(STATUS "${name} is not installed, so it comes from ${url} (to build offline, see docs/install.md)")
  FetchContent_Declare(${name} URL ${url} URL_HASH SHA256=${sha256})
  FetchContent_MakeAvailable(${name})
  set(${name}_SOURCE_DIR ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

# The headers are linked into a directory of their own: with all of /usr/include on its path,
# the compiler of an environment or a module would mix the system's headers with its own.
set(small_headers ${PROJECT_BINARY_DIR}/small_libraries)
file(MAKE_DIRECTORY ${small_headers})

find_path(RANDOM123_HEADERS Random123/philox.h)
if(NOT RANDOM123_HEADERS)
  perfsweep_download(random123
    https://github.com/DEShawResearch/random123/archive/refs/tags/v1.14.0.tar.gz
    effafd8656b18030b2a5b995cd3650c51a7c45052e6e1c21e48b9fa7a59d926e)
  set(RANDOM123_HEADERS ${random123_SOURCE_DIR}/include)
endif()
file(CREATE_LINK ${RANDOM123_HEADERS}/Random123 ${small_headers}/Random123 SYMBOLIC)
set(RANDOM123_INCLUDE_DIR ${small_headers})

find_path(CSV_HEADERS csv.h)
find_library(CSV_LIBRARY csv)
# Such a compiler gets Debian's archive, which puts no system directory on the run-time path.
find_library(CSV_LIBRARY libcsv.a PATH_SUFFIXES ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
add_library(libcsv INTERFACE)
if(CSV_HEADERS AND CSV_LIBRARY)
  target_link_libraries(libcsv INTERFACE ${CSV_LIBRARY})
else()
  perfsweep_download(libcsv
    https://downloads.sourceforge.net/project/libcsv/libcsv/libcsv-3.0.3/libcsv-3.0.3.tar.gz
    d9c0431cb803ceb9896ce74f683e6e5a0954e96ae1d9e4028d6e0f967bebd7e4)
  set(CSV_HEADERS ${libcsv_SOURCE_DIR})
  add_library(libcsv_built STATIC ${libcsv_SOURCE_DIR}/libcsv.c)
  target_compile_options(libcsv_built PRIVATE -w)
  target_link_libraries(libcsv INTERFACE libcsv_built)
endif()
file(CREATE_LINK ${CSV_HEADERS}/csv.h ${small_headers}/csv.h SYMBOLIC)
target_include_directories(libcsv SYSTEM INTERFACE ${small_headers})
