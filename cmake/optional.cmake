# The libraries that clcore can be built without. A call that needs an absent one raises, and names
# its package.

# optional_library(NAME PACKAGE SOURCE HEADER [LIBRARY]): compiles SOURCE with CLC_HAS_NAME defined,
# if the header and the library are found and CLCORE_WITH_NAME is on.
function(optional_library name package source header)
  option(CLCORE_WITH_${name} "Use ${package}, if it is installed" ON)
  if(NOT CLCORE_WITH_${name})
    return()
  endif()
  find_path(CLCORE_${name}_INCDIR ${header})
  if(ARGN)
    find_library(CLCORE_${name}_LIBRARY ${ARGN})
  endif()
  if(NOT CLCORE_${name}_INCDIR OR (ARGN AND NOT CLCORE_${name}_LIBRARY))
    message(STATUS "Building without ${package}, which was not found")
    return()
  endif()
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS CLC_HAS_${name})
  target_include_directories(clcore_core SYSTEM PRIVATE ${CLCORE_${name}_INCDIR})
  target_link_libraries(clcore_core PRIVATE ${CLCORE_${name}_LIBRARY})
endfunction()

optional_library(JPEG libjpeg-dev src/core/formats/jpeg.c jpeglib.h jpeg)
optional_library(ZIP libzip-dev src/core/formats/archive.c zip.h zip)
optional_library(SNDFILE libsndfile1-dev src/core/formats/sound.c sndfile.h sndfile)
optional_library(JANSSON libjansson-dev src/core/formats/safetensors.c jansson.h jansson)
optional_library(VKFFT libvkfft-dev src/array/numerics/vkfft.c vkFFT.h)
# VkFFT is one header of 30,000 lines that writes kernels: slow to optimise, and none the better for it.
set_property(SOURCE src/array/numerics/vkfft.c APPEND PROPERTY COMPILE_OPTIONS -O0 -fno-sanitize=all)
