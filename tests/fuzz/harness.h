// What the fuzzers share. A finding is a crash, a hang, a sanitizer's report, or any failure that
// the program would call a fault in Frieze.

#ifndef FRIEZE_TESTS_FUZZ_HARNESS_H_
#define FRIEZE_TESTS_FUZZ_HARNESS_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "frieze/frieze.h"

namespace frieze::fuzz {

// Each fuzzer defines it.
void Try(std::string_view input);

// Whether `step` ends without a refusal.
bool Succeeds(const std::function<void()>& step);

// Checks the model, and runs it both plain and optimised on made-up inputs.
void Exercise(const Model& model);

// Several files in one input have this between them.
inline constexpr std::string_view kSeparator = "\n-- next file --\n";
std::vector<std::string> Parts(std::string_view input);

// Writes it in a folder of this process's own.
std::filesystem::path Scratch(const std::string& name, std::string_view bytes);

}  // namespace frieze::fuzz

#endif  // FRIEZE_TESTS_FUZZ_HARNESS_H_
