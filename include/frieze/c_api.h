// Frieze from C99, and from any language that can call C. The ABI is stable: functions and
// enumerators are added, and never changed or removed. docs/embedding.md has an example.
//
// - A call that can fail returns a status: null for success, or else one that the caller frees.
//   A null where none is allowed, or an enumerator or index out of range, is such a failure.
// - A result marked FRIEZE_OWNED is the caller's, to be freed by the function of its type, such as
//   frieze_model_free. After a failure it is null. Handles may be freed in any order: a session
//   outlives its model, and outputs their session.
// - A result marked FRIEZE_LENT belongs to the handle that it was read from, and lives as long.
//   Any result but an owned one is skipped if its pointer is null.
// - An argument marked FRIEZE_KEPT is the caller's memory, which Frieze goes on using after the
//   call. One marked FRIEZE_FREED is freed by the call, and may be null. Any other is the caller's
//   again when the call returns. An array may be null if its count is 0.
// - Any number of threads may use a handle at once, as long as they pass it as const.

#ifndef FRIEZE_C_API_H_
#define FRIEZE_C_API_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "frieze/export.h"

#define FRIEZE_OWNED
#define FRIEZE_LENT
#define FRIEZE_KEPT
#define FRIEZE_FREED

#ifdef __cplusplus
extern "C" {
#endif

typedef struct frieze_status frieze_status;
typedef struct frieze_value frieze_value;
typedef struct frieze_model frieze_model;
typedef struct frieze_metadata frieze_metadata;
typedef struct frieze_ports frieze_ports;
typedef struct frieze_report frieze_report;
typedef struct frieze_session_options frieze_session_options;
typedef struct frieze_session frieze_session;
typedef struct frieze_cancel frieze_cancel;
typedef struct frieze_run_options frieze_run_options;
typedef struct frieze_outputs frieze_outputs;

// As "1.2.3". It lives as long as the library.
FRIEZE_API const char* frieze_version(void);

// ---- Statuses.

typedef int32_t frieze_code;
enum {
  FRIEZE_OK = 0,
  FRIEZE_INVALID_MODEL = 1,  // The file cannot be read, or the graph contradicts itself.
  FRIEZE_INVALID_INPUT = 2,  // An argument is wrong, or does not fit the model.
  FRIEZE_UNSUPPORTED = 3,    // The model needs an op, dtype or attribute that Frieze lacks.
  FRIEZE_DEADLINE = 4,       // The run timed out, or was cancelled.
  FRIEZE_OUT_OF_MEMORY = 5,
  FRIEZE_INTERNAL = 6  // A fault in Frieze.
};

// For null, these give FRIEZE_OK and "".
FRIEZE_API frieze_code frieze_status_code(const frieze_status* status);
FRIEZE_API FRIEZE_LENT const char* frieze_status_message(const frieze_status* status);
FRIEZE_API void frieze_status_free(FRIEZE_FREED frieze_status* status);

// ---- Values: what a model takes and gives. They never change.

// Later releases add more, so be ready for a number that is not here.
typedef int32_t frieze_dtype;
enum {
  FRIEZE_UNKNOWN_DTYPE = 0,
  FRIEZE_BOOL = 1,  // A byte that is 0 or 1.
  FRIEZE_INT8 = 2,
  FRIEZE_INT16 = 3,
  FRIEZE_INT32 = 4,
  FRIEZE_INT64 = 5,
  FRIEZE_UINT8 = 6,
  FRIEZE_UINT16 = 7,
  FRIEZE_UINT32 = 8,
  FRIEZE_UINT64 = 9,
  FRIEZE_FLOAT16 = 10,
  FRIEZE_BFLOAT16 = 11,
  FRIEZE_FLOAT32 = 12,
  FRIEZE_FLOAT64 = 13,
  FRIEZE_COMPLEX64 = 14,
  FRIEZE_COMPLEX128 = 15,
  FRIEZE_STRING = 16,
  // From here on, an element is the low bits of a byte, with zeros above.
  FRIEZE_FLOAT8_E4M3FN = 17,
  FRIEZE_FLOAT8_E4M3FNUZ = 18,
  FRIEZE_FLOAT8_E5M2 = 19,
  FRIEZE_FLOAT8_E5M2FNUZ = 20,
  FRIEZE_FLOAT8_E8M0 = 21,
  FRIEZE_FLOAT6_E2M3 = 22,
  FRIEZE_FLOAT6_E3M2 = 23,
  FRIEZE_FLOAT4_E2M1 = 24,
  FRIEZE_INT4 = 25,
  FRIEZE_UINT4 = 26,
  FRIEZE_INT2 = 27,
  FRIEZE_UINT2 = 28
};

typedef int32_t frieze_kind;
enum {
  FRIEZE_TENSOR = 0,
  FRIEZE_SEQUENCE = 1,  // Has any number of items.
  FRIEZE_MAP = 2,       // Has two: its keys and its values, which are vectors of one length.
  FRIEZE_OPTIONAL = 3   // Has one, or none.
};

// A dense, row-major tensor over `elements`, of which there must be as many as the shape holds.
// Frieze never writes to them, and reads them only during a run that is given the tensor.
FRIEZE_API frieze_status* frieze_tensor_view(frieze_dtype dtype, FRIEZE_KEPT const void* elements,
                                             size_t count, const int64_t* shape, size_t rank,
                                             FRIEZE_OWNED frieze_value** result);
// A tensor of copies of `strings`. If `lengths` is null, each ends at its first 0.
FRIEZE_API frieze_status* frieze_tensor_of_strings(const char* const* strings,
                                                   const size_t* lengths, size_t count,
                                                   const int64_t* shape, size_t rank,
                                                   FRIEZE_OWNED frieze_value** result);
// A sequence, a map or an optional. The items may then be freed, but not the elements under them.
FRIEZE_API frieze_status* frieze_value_of_items(frieze_kind kind, const frieze_value* const* items,
                                                size_t count, FRIEZE_OWNED frieze_value** result);
FRIEZE_API void frieze_value_free(FRIEZE_FREED frieze_value* value);

// A tensor has no items.
FRIEZE_API frieze_status* frieze_value_kind(const frieze_value* value, frieze_kind* kind,
                                            size_t* item_count);
FRIEZE_API frieze_status* frieze_value_item(const frieze_value* value, size_t index,
                                            FRIEZE_LENT const frieze_value** item);

// These three fail unless the value is a tensor.
FRIEZE_API frieze_status* frieze_tensor_type(const frieze_value* tensor, frieze_dtype* dtype,
                                             FRIEZE_LENT const int64_t** shape, size_t* rank);
// Fails unless the tensor holds `dtype`, which cannot be FRIEZE_STRING.
FRIEZE_API frieze_status* frieze_tensor_elements(const frieze_value* tensor, frieze_dtype dtype,
                                                 FRIEZE_LENT const void** elements, size_t* count);
// One element of a tensor of strings, in row-major order. A 0 follows its bytes.
FRIEZE_API frieze_status* frieze_tensor_string(const frieze_value* tensor, size_t index,
                                               FRIEZE_LENT const char** bytes, size_t* length);

// ---- Models. They never change: to select or to fix a size makes a new one.

// Reads an ONNX file, a GraphDef or a SavedModel. An op that Frieze lacks is no error until a
// session needs it.
FRIEZE_API frieze_status* frieze_model_load(const char* path, FRIEZE_OWNED frieze_model** result);
// `base_folder` is where the model's external data lies, or null.
FRIEZE_API frieze_status* frieze_model_from_bytes(const void* bytes, size_t size,
                                                  const char* base_folder,
                                                  FRIEZE_OWNED frieze_model** result);
// A part of the model: a SavedModel's signature, the tensors that will be fed, and those that are
// wanted. A null signature or an empty list leaves that as it was.
FRIEZE_API frieze_status* frieze_model_select(const frieze_model* model, const char* signature,
                                              const char* const* inputs, size_t input_count,
                                              const char* const* outputs, size_t output_count,
                                              FRIEZE_OWNED frieze_model** result);
// Fixes the sizes of an input. A size of -1 stays open.
FRIEZE_API frieze_status* frieze_model_with_shape(const frieze_model* model, const char* input,
                                                  const int64_t* shape, size_t rank,
                                                  FRIEZE_OWNED frieze_model** result);
// Fixes a size by its name, such as "batch".
FRIEZE_API frieze_status* frieze_model_with_size(const frieze_model* model, const char* name,
                                                 int64_t size, FRIEZE_OWNED frieze_model** result);
FRIEZE_API void frieze_model_free(FRIEZE_FREED frieze_model* model);

// ---- Metadata: what the file says of itself, in the order of its keys.

FRIEZE_API frieze_status* frieze_model_metadata(const frieze_model* model,
                                                FRIEZE_OWNED frieze_metadata** result);
FRIEZE_API void frieze_metadata_free(FRIEZE_FREED frieze_metadata* metadata);

FRIEZE_API frieze_status* frieze_metadata_count(const frieze_metadata* metadata, size_t* count);
// A 0 follows the `length` bytes of the value.
FRIEZE_API frieze_status* frieze_metadata_at(const frieze_metadata* metadata, size_t index,
                                             FRIEZE_LENT const char** key,
                                             FRIEZE_LENT const char** value, size_t* length);

// ---- Ports: what is known of the inputs, or of the outputs.

// With the shapes that the checker infers.
FRIEZE_API frieze_status* frieze_model_inputs(const frieze_model* model,
                                              FRIEZE_OWNED frieze_ports** result);
FRIEZE_API frieze_status* frieze_model_outputs(const frieze_model* model,
                                               FRIEZE_OWNED frieze_ports** result);
FRIEZE_API void frieze_ports_free(FRIEZE_FREED frieze_ports* ports);

FRIEZE_API frieze_status* frieze_ports_count(const frieze_ports* ports, size_t* count);
// The rank is -1 if it is unknown.
FRIEZE_API frieze_status* frieze_ports_at(const frieze_ports* ports, size_t index,
                                          FRIEZE_LENT const char** name, frieze_kind* kind,
                                          frieze_dtype* dtype, int64_t* rank);
// A size is a number; or else -1, with a Python expression over the input sizes, such as
// "H // 2", which is "" if nothing is known.
FRIEZE_API frieze_status* frieze_ports_size(const frieze_ports* ports, size_t index, size_t axis,
                                            int64_t* size, FRIEZE_LENT const char** expression);

// ---- Reports: what can be found without running anything.

// A conflict in the graph is reported, and is no failure.
FRIEZE_API frieze_status* frieze_model_check(const frieze_model* model,
                                             FRIEZE_OWNED frieze_report** result);
FRIEZE_API void frieze_report_free(FRIEZE_FREED frieze_report* report);

// It is `ok` if no conflict was found, and `complete` if inputs that meet the contract's
// conditions pass every check on sizes.
FRIEZE_API frieze_status* frieze_report_summary(const frieze_report* report, bool* ok,
                                                bool* complete, size_t* condition_count,
                                                size_t* diagnostic_count);
// A Python condition on the input sizes, such as "H % 16 == 0".
FRIEZE_API frieze_status* frieze_report_condition(const frieze_report* report, size_t index,
                                                  FRIEZE_LENT const char** condition);
// An error or a warning. Its code is a word such as "conflict" or "unsupported", and any lines of
// the message after the first are notes and advice.
FRIEZE_API frieze_status* frieze_report_diagnostic(const frieze_report* report, size_t index,
                                                   bool* is_error, FRIEZE_LENT const char** code,
                                                   FRIEZE_LENT const char** node,
                                                   FRIEZE_LENT const char** message);

// ---- Sessions. frieze/session.h says more of each option.

FRIEZE_API frieze_status* frieze_session_options_new(FRIEZE_OWNED frieze_session_options** result);
FRIEZE_API void frieze_session_options_free(FRIEZE_FREED frieze_session_options* options);

// The most that one run may use. The default, 0, is every available processor.
FRIEZE_API frieze_status* frieze_session_options_set_threads(frieze_session_options* options,
                                                             int32_t threads);
// Both are true by default.
FRIEZE_API frieze_status* frieze_session_options_set_optimize(frieze_session_options* options,
                                                              bool optimize);
FRIEZE_API frieze_status* frieze_session_options_set_winograd(frieze_session_options* options,
                                                              bool winograd);
// What all of the session's runs may hold at once, weights aside. The default, 0, is all the memory
// there is.
FRIEZE_API frieze_status* frieze_session_options_set_memory_limit(frieze_session_options* options,
                                                                  size_t bytes);
// Takes the place of every random op's own seed.
FRIEZE_API frieze_status* frieze_session_options_set_seed(frieze_session_options* options,
                                                          uint64_t seed);

// Fails if the model has a conflict, or needs ops that Frieze lacks. `options` may be null.
FRIEZE_API frieze_status* frieze_session_new(const frieze_model* model,
                                             const frieze_session_options* options,
                                             FRIEZE_OWNED frieze_session** result);
FRIEZE_API void frieze_session_free(FRIEZE_FREED frieze_session* session);

// With the shapes that the file declares.
FRIEZE_API frieze_status* frieze_session_inputs(const frieze_session* session,
                                                FRIEZE_OWNED frieze_ports** result);
FRIEZE_API frieze_status* frieze_session_outputs(const frieze_session* session,
                                                 FRIEZE_OWNED frieze_ports** result);

// The memory of one run on inputs of these shapes; those of fixed shape may be left out. It is not
// `complete` if some sizes depend on the data, and `bytes` then leaves those out.
FRIEZE_API frieze_status* frieze_session_estimate_memory(const frieze_session* session,
                                                         const char* const* names,
                                                         const int64_t* const* shapes,
                                                         const size_t* ranks, size_t count,
                                                         size_t* bytes, bool* complete);
// Frees the memory that finished runs have kept for the next.
FRIEZE_API frieze_status* frieze_session_trim(const frieze_session* session);

// ---- Runs.

// A switch that any thread may throw, once and for good, to stop the runs that were given it.
FRIEZE_API frieze_status* frieze_cancel_new(FRIEZE_OWNED frieze_cancel** result);
FRIEZE_API frieze_status* frieze_cancel_request(const frieze_cancel* cancel);
FRIEZE_API void frieze_cancel_free(FRIEZE_FREED frieze_cancel* cancel);

// Options may serve any number of runs.
FRIEZE_API frieze_status* frieze_run_options_new(FRIEZE_OWNED frieze_run_options** result);
FRIEZE_API void frieze_run_options_free(FRIEZE_FREED frieze_run_options* options);

// Picks one of the session's outputs. If none is picked, a run gives them all.
FRIEZE_API frieze_status* frieze_run_options_add_output(frieze_run_options* options,
                                                        const char* name);
// Has an output written to `elements`, which has room for `capacity` of them. The output is then
// a view of that memory. Runs that overlap cannot share it.
FRIEZE_API frieze_status* frieze_run_options_add_buffer(frieze_run_options* options,
                                                        const char* name, frieze_dtype dtype,
                                                        FRIEZE_KEPT void* elements,
                                                        size_t capacity);
// Counted from the start of each run. The default is infinity.
FRIEZE_API frieze_status* frieze_run_options_set_timeout(frieze_run_options* options,
                                                         double seconds);
FRIEZE_API frieze_status* frieze_run_options_set_cancel(frieze_run_options* options,
                                                        const frieze_cancel* cancel);
// The run's random draws then depend on nothing else.
FRIEZE_API frieze_status* frieze_run_options_set_seed(frieze_run_options* options, uint64_t seed);

// Feeds values[i] to the input names[i], without a copy. `options` may be null. After a failure the
// session is still good.
FRIEZE_API frieze_status* frieze_session_run(const frieze_session* session,
                                             const char* const* names,
                                             const frieze_value* const* values, size_t count,
                                             const frieze_run_options* options,
                                             FRIEZE_OWNED frieze_outputs** result);
FRIEZE_API void frieze_outputs_free(FRIEZE_FREED frieze_outputs* outputs);

// A value may be fed to another run.
FRIEZE_API frieze_status* frieze_outputs_count(const frieze_outputs* outputs, size_t* count);
FRIEZE_API frieze_status* frieze_outputs_at(const frieze_outputs* outputs, size_t index,
                                            FRIEZE_LENT const char** name,
                                            FRIEZE_LENT const frieze_value** value);
FRIEZE_API frieze_status* frieze_outputs_find(const frieze_outputs* outputs, const char* name,
                                              FRIEZE_LENT const frieze_value** value);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // FRIEZE_C_API_H_
