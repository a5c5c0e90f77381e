#include <cstdint>

#include "cli/command.h"

// A cpp-httplib that is built for TLS calls this as it is loaded, and OpenSSL's own then takes 2 MB
// and 2 ms from every command. The program speaks no TLS, so it starts none.
extern "C" [[gnu::visibility("default")]] int OPENSSL_init_ssl(uint64_t /*options*/,
                                                               const void* /*settings*/) {
  return 1;
}

int main(int argc, char** argv) { return frieze::cli::Main(argc, argv); }
