# Debian's shared HDF5 loads curl and thirty more libraries, which is most of a short sweep's
# start-up. Its archives, where they lie beside it, need none of them.
get_filename_component(hdf5_directory "${HDF5_C_LIBRARY_hdf5}" DIRECTORY)
if(hdf5_directory MATCHES "^/usr/lib/.*/hdf5/serial$" AND EXISTS ${hdf5_directory}/libhdf5.a)
  set(hdf5_archives ${hdf5_directory}/libhdf5_hl.a ${hdf5_directory}/libhdf5.a -Wl,--as-needed
                    ${HDF5_C_LIBRARIES})
endif()

perfsweep_library(store
  SOURCES additions.cpp arrangement.cpp create.cpp file.cpp hdf5.cpp lock.cpp reader.cpp rebuild.cpp
          room.cpp rounds_json.cpp side_files.cpp snapshots.cpp writer.cpp
  LINK perfsweep_core perfsweep_spec perfsweep_text
       ${hdf5_archives} hdf5::hdf5 hdf5::hdf5_hl nlohmann_json::nlohmann_json Threads::Threads)
