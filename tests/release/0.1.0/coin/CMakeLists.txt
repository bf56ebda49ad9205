# cmake -B build -DCMAKE_PREFIX_PATH=<where perfsweep is installed, or its build directory>
# cmake --build build
cmake_minimum_required(VERSION 3.22)
project(coin LANGUAGES CXX)

find_package(perfsweep REQUIRED)
perfsweep_add_problem(coin coin.cpp)
