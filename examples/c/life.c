// Shows a glider in the Game of Life, four generations on.

#include <frieze/c_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { kHeight = 5, kWidth = 6 };

static void check(frieze_status* status) {
  if (status == NULL) return;
  fprintf(stderr, "error: %s\n", frieze_status_message(status));
  frieze_status_free(status);
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: life life.pbtxt\n");
    return 2;
  }

  frieze_model* model;
  frieze_session* session;
  check(frieze_model_load(argv[1], &model));
  check(frieze_session_new(model, NULL, &session));
  frieze_model_free(model);

  const uint8_t glider[kHeight][kWidth] = {{0, 0, 1}, {1, 0, 1}, {0, 1, 1}};
  const int64_t shape[] = {kHeight, kWidth};
  frieze_value* board;
  check(frieze_tensor_view(FRIEZE_UINT8, glider, kHeight * kWidth, shape, 2, &board));

  const char* names[] = {"board"};
  const frieze_value* values[] = {board};
  frieze_outputs* outputs;
  check(frieze_session_run(session, names, values, 1, NULL, &outputs));

  // Both are borrowed from the outputs.
  const frieze_value* later;
  const void* cells;
  size_t count;
  check(frieze_outputs_find(outputs, "later", &later));
  check(frieze_tensor_elements(later, FRIEZE_UINT8, &cells, &count));
  for (size_t i = 0; i < count; ++i) {
    putchar(((const uint8_t*)cells)[i] ? '#' : '.');
    if ((i + 1) % kWidth == 0) putchar('\n');
  }

  frieze_outputs_free(outputs);
  frieze_value_free(board);
  frieze_session_free(session);
  return 0;
}
