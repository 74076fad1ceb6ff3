# Debian's own Python, which sees python3-selenium.
foreach(suite pictures monitor options)
  add_test(NAME Pages.${suite} COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.py)
  set_tests_properties(Pages.${suite} PROPERTIES TIMEOUT 300 ENVIRONMENT SAGITTA_PROGRAM=$<TARGET_FILE:sagitta>)
endforeach()
