# Compiles a kernel and legalizes it as build steps, and links a program with the library.
cmake_minimum_required(VERSION 3.13)
project(spvlegalize_example C)
find_package(spvlegalize 0.1 REQUIRED)

set(source "${CMAKE_CURRENT_SOURCE_DIR}/../demo.clcpp")
add_custom_command(
  OUTPUT kernel.spv
  COMMAND clang-22 --target=spirv64 -cl-std=clc++2021 -O2 -c "${source}" -o kernel.spv
  DEPENDS "${source}"
  VERBATIM)
spvlegalize_module(shaders
  INPUT "${CMAKE_CURRENT_BINARY_DIR}/kernel.spv"
  OUTPUT vulkan.spv
  REPORT report.json
  OPTIONS --target-env=vulkan1.1)

add_executable(rewrites ../rewrites.c)
target_link_libraries(rewrites spvlegalize::spvlegalize)

add_executable(rewrites_static ../rewrites.c)
target_link_libraries(rewrites_static spvlegalize::static)
