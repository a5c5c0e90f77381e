// The server's requests. An input is the bytes of a connection; or if it has several parts, a path,
// a body's JSON and its binary data, which a change then need not keep a length for.

#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "server/conversation.h"
#include "tests/fuzz/harness.h"

namespace frieze::fuzz {
namespace {

// Models named by their element types' numbers in ONNX, with one input or two.
server::Settings SettingsWithModels() {
  std::filesystem::path file;
  for (const int type : {1, 2, 7, 8, 9, 10}) {
    const auto input = [&](const char* name) {
      return absl::StrCat("input { name: '", name, "' type { tensor_type { elem_type: ", type,
                          " } } } output { name: '", name, "' }");
    };
    file = Scratch(absl::StrCat("t", type, ".onnx"),
                   absl::StrCat("ir_version: 8 opset_import { version: 17 } graph { ", input("x"),
                                type == 7 ? input("y_bytes") : "", " }"));
  }
  std::filesystem::copy("examples/life.pbtxt", file.parent_path());
  return {.path = file.parent_path(),
          .session = {.threads = 1, .memory_limit = 16 << 20},
          .poll = {},
          .max_body = 1 << 20,
          .client_timeout = std::chrono::milliseconds(10),
          .log = [](const std::string&) {}};
}

void Require(bool is_so, const std::string& reply) {
  if (is_so) return;
  std::fprintf(stderr, "a fault in Frieze: %s\n", reply.c_str());
  std::abort();
}

}  // namespace

void Try(std::string_view input) {
  static const server::Settings kSettings = SettingsWithModels();
  static server::Service service(kSettings);
  static server::Venue venue = {kSettings, service, eventfd(0, 0)};
  if (input.find("nload") != std::string_view::npos) return;  // It would blunt the inputs to come.

  if (const std::vector<std::string> parts = Parts(input); parts.size() > 1) {
    const server::Reply reply =
        service.Handle({.method = "POST",
                        .path = parts[0],
                        .json_length = std::to_string(parts[1].size()),
                        .body = [&] { return parts[1] + (parts.size() > 2 ? parts[2] : ""); }});
    return Require(reply.status != server::kInternalError, reply.body);
  }
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends);
  send(ends[0], input.data(), input.size(), 0);
  shutdown(ends[0], SHUT_WR);
  server::Converse(ends[1], "fuzzer", venue);
  std::string reply(1000, '\0');
  recv(ends[0], reply.data(), reply.size(), 0);
  close(ends[0]);
  Require(!reply.starts_with("HTTP/1.1 500"), reply);
}

}  // namespace frieze::fuzz
