# Compiles each library of generated message code as one file, so that its headers are read once.
# A package must therefore list each message before those that hold it.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options(-w)  # the joined files repeat each other's declarations
# Those of this library each define the same private names.
cmake_language(DEFER CALL set_target_properties ${PROJECT_NAME}__rosidl_generator_c PROPERTIES UNITY_BUILD OFF)
