# Written by "dart-build init", and removed by "dart-build init --undo". Commit it.
# Has Flutter's step compile through dart-build, which is in a node_modules folder or on PATH.

function(dart_build_find_starter result)
  set(folder "${CMAKE_CURRENT_SOURCE_DIR}")
  set(child "")
  set(places "")
  while(NOT folder STREQUAL child)
    list(APPEND places "${folder}/node_modules/.bin")
    set(child "${folder}")
    get_filename_component(folder "${folder}" DIRECTORY)
  endwhile()
  unset(DART_BUILD_COMMAND CACHE)
  find_program(DART_BUILD_COMMAND NAMES dart-build.cmd dart-build NAMES_PER_DIR HINTS ${places} NO_CMAKE_FIND_ROOT_PATH)
  execute_process(COMMAND "${DART_BUILD_COMMAND}" frontend-server --starter-path
    RESULT_VARIABLE status OUTPUT_VARIABLE starter OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "This app is built with dart-build, which is neither in node_modules nor on PATH.")
  endif()
  set(${result} "${starter}" PARENT_SCOPE)
endfunction()

dart_build_find_starter(DART_BUILD_STARTER)
list(APPEND FLUTTER_TOOL_ENVIRONMENT "FRONTEND_SERVER_STARTER_PATH=${DART_BUILD_STARTER}")
