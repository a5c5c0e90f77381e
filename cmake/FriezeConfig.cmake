# Gives Frieze::frieze. Its headers need no other package.
include(${CMAKE_CURRENT_LIST_DIR}/FriezeTargets.cmake)
