#include "cli/command.h"

int main(int argc, char** argv) { return frieze::cli::Main(argc, argv); }
