cmake_minimum_required(VERSION 3.21)
project(sensepipe LANGUAGES C)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(Threads REQUIRED)
find_package(Cython MODULE REQUIRED)
include(UseCython)

# Builds NAME.pyx as the module PACKAGE._NAME, whose stub lies in that package.
function(extension name package)
  cython_transpile(${name}.pyx LANGUAGE C OUTPUT_VARIABLE source
                   CYTHON_ARGS -3 --module-name ${package}._${name})
  python_add_library(_${name} MODULE WITH_SOABI ${source})
  target_link_libraries(_${name} PRIVATE Threads::Threads)
  string(REPLACE "." "/" folder ${package})
  install(TARGETS _${name} DESTINATION ${folder})
endfunction()

extension(ring sensepipe.channels)
extension(layout sensepipe.channels)
target_link_libraries(_layout PRIVATE Python::NumPy)
extension(inlet sensepipe.channels)
extension(outlet sensepipe.channels)
extension(clock sensepipe.runtime)
extension(histogram sensepipe.runtime)
extension(lifeline sensepipe.runtime)
extension(depth sensepipe_plugins.track)
extension(capsules sensepipe_plugins.sim)
