# Copy this folder anywhere. Give -DCMAKE_PREFIX_PATH=PREFIX if gr-rfprint is not in a usual place.
cmake_minimum_required(VERSION 3.18)
project(loudest_band LANGUAGES CXX C)

find_package(Gnuradio 3.10 REQUIRED COMPONENTS blocks)
find_package(gnuradio-rfprint REQUIRED)

add_executable(loudest_band loudest_band.cc)
target_link_libraries(loudest_band gnuradio::gnuradio-rfprint gnuradio::gnuradio-blocks)
