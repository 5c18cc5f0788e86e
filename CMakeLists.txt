cmake_minimum_required(VERSION 3.20.6...3.28.0)

project(ARFIDisplacement)

# The Extensions Index reads these addresses as text, so they must not hold variables.
# docs/slicer.md says how to publish.
set(EXTENSION_HOMEPAGE "https://github.com/YOUR_ACCOUNT/SlicerARFIDisplacement")
set(EXTENSION_CONTRIBUTORS "The ARFIDisplacement developers")
set(EXTENSION_DESCRIPTION "Estimates tissue displacement from rotational ARFI ultrasound, lays it over B-mode, and measures lesion contrast. For research only.")
set(EXTENSION_ICONURL "https://raw.githubusercontent.com/YOUR_ACCOUNT/SlicerARFIDisplacement/main/ARFIDisplacement/Resources/Icons/ARFIDisplacement.png")
set(EXTENSION_SCREENSHOTURLS "https://raw.githubusercontent.com/YOUR_ACCOUNT/SlicerARFIDisplacement/main/docs/images/slicer-compare.png")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_LICENSE_FILE "${CMAKE_CURRENT_SOURCE_DIR}/LICENSE.txt")
set(EXTENSION_README_FILE "${CMAKE_CURRENT_SOURCE_DIR}/README.md")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

# Sets `scripts` and `resources` to the files in a folder, relative to the calling CMakeLists.txt.
function(arfi_list_files folder)
  file(GLOB_RECURSE resources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${folder}/*)
  list(FILTER resources EXCLUDE REGEX "__pycache__|CMakeLists\\.txt$|(^|/)\\.")
  set(scripts ${resources})
  list(FILTER scripts INCLUDE REGEX "\\.py$")
  list(FILTER resources EXCLUDE REGEX "\\.py$")
  set(scripts ${scripts} PARENT_SCOPE)
  set(resources ${resources} PARENT_SCOPE)
endfunction()

# The library is listed here: from the module's folder its paths would start with "..", and land
# outside what is packaged.
arfi_list_files(${CMAKE_CURRENT_SOURCE_DIR}/ARFIDisplacementLib)
slicerMacroBuildScriptedModule(NAME ARFIDisplacementLib SCRIPTS ${scripts} RESOURCES ${resources})

add_subdirectory(ARFIDisplacement)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
