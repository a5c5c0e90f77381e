#ifndef FRIEZE_EXPORT_H_
#define FRIEZE_EXPORT_H_

// Marks what the shared library exports. All else in it is hidden.
#define FRIEZE_API __attribute__((visibility("default")))

#endif  // FRIEZE_EXPORT_H_
