cmake_minimum_required(VERSION 3.20)
project(neural_actuator_ros)

find_package(action_msgs REQUIRED)
find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/Grip.action
  action/Press.action
  action/Touch.action
  action/Weigh.action
  msg/ArmInfo.msg
  msg/Contact.msg
  msg/ForceEstimate.msg
  msg/ServoTelemetry.msg
  srv/SetPayload.srv
  srv/SetScene.srv
  DEPENDENCIES action_msgs builtin_interfaces geometry_msgs std_msgs
)

# CMake refuses to export NumPy's include folder when it lies in the checkout's .venv.
set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES)

# ament_python_install_package would collide with the generated package of the same name.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ${PROJECT_NAME} DESTINATION ${python_dir} PATTERN "__pycache__" EXCLUDE)

# The same folders as setup.py puts in the wheel, where resources.py looks for them.
foreach(folder config models msg srv urdf)
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    install(DIRECTORY ${folder} DESTINATION ${python_dir}/${PROJECT_NAME}/share)
  endif()
endforeach()
install(DIRECTORY config launch urdf DESTINATION share/${PROJECT_NAME}
  PATTERN "__pycache__" EXCLUDE)

# Each small arm's xacro macro is made from its URDF, so that the link figures stand once.
set(prefixing ${CMAKE_CURRENT_SOURCE_DIR}/${PROJECT_NAME}/arm/prefixing.py)
foreach(arm omx so100 so101)
  set(urdf ${CMAKE_CURRENT_SOURCE_DIR}/urdf/${arm}.urdf)
  set(xacro ${CMAKE_CURRENT_BINARY_DIR}/${arm}.xacro)
  add_custom_command(OUTPUT ${xacro} DEPENDS ${prefixing} ${urdf}
    COMMAND Python3::Interpreter -I ${prefixing} ${urdf} ${xacro})
  add_custom_target(${arm}_xacro ALL DEPENDS ${xacro})
  install(FILES ${xacro} DESTINATION share/${PROJECT_NAME}/urdf)
endforeach()

# The programs name the interpreter of this build, so a virtual environment needs no activating.
function(install_program name module)
  configure_file(cmake/program.py.in programs/${name} @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/programs/${name} DESTINATION lib/${PROJECT_NAME})
endfunction()
install_program(neural-actuator cli.main)
install_program(hardware nodes.hardware)
install_program(estimator nodes.estimator)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
