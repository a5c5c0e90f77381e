# What frieze/typed.h must refuse to compile, and in what words.

add_library(typed_without_faults OBJECT faults.cc)
target_link_libraries(typed_without_faults PRIVATE Frieze::frieze)

function(fails_to_compile name statement message)
  add_test(NAME typed.${name}
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
                   -DFAULT=${statement} ${CMAKE_CURRENT_SOURCE_DIR}/faults.cc)
  set_tests_properties(typed.${name} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*${message}")
endfunction()

fails_to_compile(matmul "MatMul(a, a)" "as many columns on the left as rows on the right")
fails_to_compile(broadcast "a + fixed" "do not broadcast")
fails_to_compile(dtypes "a * ids" "different dtypes")
fails_to_compile(axis "Sum<2>(a)" "axis is out of range")
fails_to_compile(reshape "Reshape<5>(a)" "as many elements as before")
fails_to_compile(declaration "Typed<float, 3, 2> b = a" "another dtype or shape")
fails_to_compile(sine_of_integers "Sin(ids)" "Sin needs floats")
fails_to_compile(gradient_of_constant "Gradient(fixed * 2, a)" "a constant has no gradient")
fails_to_compile(gradient_by_constant "Gradient(MatMul(a, fixed), fixed)" "a constant has no gradient")
fails_to_compile(gradient_by_integers "Gradient(a, ids)" "a gradient needs floats")
