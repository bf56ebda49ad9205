if(PERFSWEEP_SANITIZE)
  return()
endif()

add_library(faulty_disk MODULE faulty_disk.cpp)
target_link_libraries(faulty_disk PRIVATE ${CMAKE_DL_LIBS})
add_library(drift_plugin MODULE drift_plugin.cpp)
target_link_libraries(drift_plugin PRIVATE perfsweep::perfsweep)
add_library(old_plugin MODULE old_plugin.cpp)

perfsweep_test(commands SYSTEM SOURCES run_test.cpp extension_test.cpp plugin_test.cpp)
perfsweep_test(interruptions SYSTEM SOURCES stop_test.cpp disk_fault_test.cpp)
foreach(test IN ITEMS commands_test interruptions_test)
  add_dependencies(${test} faulty_disk drift_plugin old_plugin)
  target_compile_definitions(${test} PRIVATE FAULTY_DISK="$<TARGET_FILE:faulty_disk>"
    DRIFT_PLUGIN="$<TARGET_FILE:drift_plugin>" OLD_PLUGIN="$<TARGET_FILE:old_plugin>")
endforeach()

perfsweep_pytest(safety)
