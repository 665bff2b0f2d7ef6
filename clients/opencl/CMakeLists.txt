cmake_minimum_required(VERSION 3.18)
project(clserve-opencl LANGUAGES CXX)
include(GNUInstallDirs)

set(CLSERVE_VENDORS_DIR /etc/OpenCL/vendors CACHE PATH "Where the OpenCL loader looks for drivers")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(CURL 7.62 REQUIRED)
find_package(Threads REQUIRED)
find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_library(JANSSON_LIBRARY jansson REQUIRED)
find_path(OPENCL_INCLUDE_DIR CL/cl_icd.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(clserve-opencl MODULE ${sources})
# As one translation unit, it compiles several times as fast.
set_target_properties(clserve-opencl PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 CXX_VISIBILITY_PRESET hidden)
target_compile_features(clserve-opencl PRIVATE cxx_std_20)
target_compile_options(clserve-opencl PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
target_compile_definitions(clserve-opencl PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_include_directories(clserve-opencl SYSTEM PRIVATE ${JANSSON_INCLUDE_DIR} ${OPENCL_INCLUDE_DIR})
target_link_libraries(clserve-opencl PRIVATE CURL::libcurl Threads::Threads ${JANSSON_LIBRARY})
# nodelete: a loader may unload its drivers while this one's threads run.
target_link_options(clserve-opencl PRIVATE
  LINKER:-z,nodelete LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/exports.map)

# OCL_ICD_VENDORS may name this folder, to use the driver where it was built.
file(GENERATE OUTPUT vendors/clserve.icd CONTENT "$<TARGET_FILE:clserve-opencl>\n")

install(TARGETS clserve-opencl DESTINATION ${CMAKE_INSTALL_LIBDIR})
# Written while installing, since --prefix may still move the library.
install(CODE "
  get_filename_component(folder \"${CMAKE_INSTALL_LIBDIR}\" ABSOLUTE BASE_DIR \"\${CMAKE_INSTALL_PREFIX}\")
  file(WRITE \"${PROJECT_BINARY_DIR}/clserve.icd\" \"\${folder}/libclserve-opencl.so\\n\")")
install(FILES ${PROJECT_BINARY_DIR}/clserve.icd DESTINATION ${CLSERVE_VENDORS_DIR})
