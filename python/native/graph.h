#ifndef FRIEZE_PYTHON_NATIVE_GRAPH_H_
#define FRIEZE_PYTHON_NATIVE_GRAPH_H_

#include "python/native/interpreter.h"

namespace frieze::python {

// What frieze/_graph.py wraps. It keeps the interpreter's lock, which then guards each graph too.
void DefineGraph(nb::module_& module);

}  // namespace frieze::python

#endif  // FRIEZE_PYTHON_NATIVE_GRAPH_H_
