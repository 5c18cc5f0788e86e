arfi_list_files(${CMAKE_CURRENT_SOURCE_DIR})
slicerMacroBuildScriptedModule(
  NAME ARFIDisplacement
  SCRIPTS ${scripts}
  RESOURCES ${resources}
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT ARFIDisplacement.py)
endif()
