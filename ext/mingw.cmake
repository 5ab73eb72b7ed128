# Cross-builds for the Windows Python in the folder that the variable WINDOWS_PYTHON names.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc)

# Use the Universal C Runtime, as Python does, and no DLL of MinGW's. Microsoft's compiler has no
# arrays of variable length.
set(CMAKE_C_FLAGS_INIT "-D_UCRT -DMS_WIN64= -D__USE_MINGW_ANSI_STDIO=0 -Werror=vla")
set(CMAKE_MODULE_LINKER_FLAGS_INIT "-nodefaultlibs -s")
set(CMAKE_C_STANDARD_LIBRARIES "-lmingw32 -lmingwex -lmingw32 -lgcc -lucrt -lkernel32" CACHE STRING "" FORCE)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

if(WINDOWS_PYTHON AND NOT TARGET Python::Module)
  file(GLOB library ${WINDOWS_PYTHON}/libs/python3??.lib)
  add_library(Python::Module INTERFACE IMPORTED)
  target_include_directories(Python::Module INTERFACE ${WINDOWS_PYTHON}/include)
  target_link_libraries(Python::Module INTERFACE ${library})
  add_library(Python::NumPy INTERFACE IMPORTED)
  target_include_directories(Python::NumPy INTERFACE ${WINDOWS_PYTHON}/headers/numpy/_core/include)
endif()
