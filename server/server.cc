#include "server/server.h"

#include <fcntl.h>
#include <httplib.h>
#include <netdb.h>
#include <poll.h>

#include <condition_variable>
#include <cstring>
#include <mutex>
#include <system_error>
#include <thread>

#include "server/conversation.h"

namespace frieze::server {
namespace {

// A bound socket.
class Listener final : private httplib::Server {
 public:
  Listener(const std::string& host, int port) {
    // The library's default, SO_REUSEPORT, would let two servers share a port unawares.
    set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
    });
    errno = 0;
    const int bound = port == 0 ? bind_to_any_port(host) : bind_to_port(host, port) ? port : -1;
    const bool is_ipv6 = host.find(':') != std::string::npos;
    address_ = absl::StrCat(is_ipv6 ? "[" + host + "]" : host, ":", std::max(bound, port));
    if (bound < 0) {
      const bool is_of_bind = errno == EADDRINUSE || errno == EADDRNOTAVAIL || errno == EACCES;
      throw CannotServe("cannot listen on " + address_ + ": " +
                        (is_of_bind ? std::strerror(errno) : "there is no such address"));
    }
    ::listen(socket(), SOMAXCONN);  // The library lets only 5 wait.
    fcntl(socket(), F_SETFL, O_NONBLOCK);
  }
  ~Listener() override { close(socket()); }

  int socket() const { return svr_sock_; }
  const std::string& address() const { return address_; }

 private:
  std::string address_;
};

// A thread for each connection. Its end waits for them all.
class Guests {
 public:
  explicit Guests(Venue& venue) : venue_(venue) {}
  Guests(const Guests&) = delete;
  ~Guests() {
    std::unique_lock lock(mutex_);
    left_.wait(lock, [&] { return count_ == 0; });
  }

  void AdmitWaiting(const Listener& listener) {
    for (int i = 0; i < SOMAXCONN; ++i) {
      sockaddr_storage storage = {};
      socklen_t size = sizeof(storage);
      auto* address = reinterpret_cast<sockaddr*>(&storage);
      const int socket = accept4(listener.socket(), address, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (socket < 0) {
        // Out of files, perhaps, until some guest leaves.
        if (errno != EAGAIN) std::this_thread::sleep_for(std::chrono::milliseconds(10));
        return;
      }
      char client[NI_MAXHOST] = "";
      getnameinfo(address, size, client, sizeof(client), nullptr, 0, NI_NUMERICHOST);
      if (!Admit(socket, client)) TurnAway(socket);
    }
  }

 private:
  bool Admit(int socket, const std::string& client) {
    const std::lock_guard lock(mutex_);
    if (count_ == venue_.settings.max_connections) return false;
    try {
      std::thread([this, socket, client] { Host(socket, client); }).detach();
    } catch (const std::system_error&) {
      return false;
    }
    ++count_;
    return true;
  }

  void Host(int socket, const std::string& client) {
    try {
      Converse(socket, client, venue_);
    } catch (const std::exception& error) {
      venue_.settings.tell("a connection from " + client + " was dropped: " + error.what());
    }
    const std::lock_guard lock(mutex_);
    --count_;
    left_.notify_one();
  }

  static void TurnAway(int socket) {
    const std::string text = ClosingText(
        ErrorReply(kUnavailable, "the server has too many connections (--max-connections)"));
    send(socket, text.data(), text.size(), MSG_NOSIGNAL);
    shutdown(socket, SHUT_WR);
    close(socket);
  }

  Venue& venue_;
  std::mutex mutex_;
  std::condition_variable left_;
  int count_ = 0;
};

}  // namespace

void Serve(const Settings& settings, int stop,
           const std::function<void(const std::string& url)>& ready) {
  auto listener = std::make_unique<Listener>(settings.host, settings.port);
  Service service(settings);
  Venue venue = {settings, service, stop};
  Guests guests(venue);
  ready("http://" + listener->address());
  while (!venue.draining) {
    pollfd files[] = {{listener->socket(), POLLIN}, {stop, POLLIN}};
    poll(files, std::size(files), /*timeout=*/-1);
    venue.draining = files[1].revents != 0;
    guests.AdmitWaiting(*listener);
  }
  listener.reset();
}

}  // namespace frieze::server
