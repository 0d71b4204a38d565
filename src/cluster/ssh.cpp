#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "cluster/allocation.h"
#include "cluster/protocol.h"
#include "support/clock.h"
#include "support/files.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

/// Runs the tool from the path that it has here, or else from the host's PATH.
std::string agentCommand() {
  constexpr const char* kScript =
      R"(test -x "$0" && exec "$0" node-agent; exec loopwright node-agent)";
  return fmt::format("sh -c {} {}", shellWord(kScript),
                     shellWord(fs::read_symlink("/proc/self/exe").string()));
}

/// A login loads none of the user's modules, so compilers and threads are set up as they are here.
Message environment() {
  constexpr std::array kStarts = {"PATH=", "LD_LIBRARY_PATH=", "OMP_", "GOMP_", "KMP_"};
  Message message = {"environment"};
  for (char** ours = environ; *ours; ++ours) {
    const std::string setting = *ours;
    const size_t sign = setting.find('=');
    if (std::ranges::any_of(kStarts, [&](const char* start) { return setting.starts_with(start); }))
      message.insert(message.end(), {setting.substr(0, sign), setting.substr(sign + 1)});
  }
  return message;
}

/// Starts a command that talks over `socket`, out of the reach of the terminal's signals.
pid_t spawnOn(std::vector<std::string> words, const FileHandle& socket, const fs::path& log) {
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, socket.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, socket.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  std::vector<char*> pointers(words.size() + 1, nullptr);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });

  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, pointers[0], &streams, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  if (failure) throw InputError(fmt::format("cannot run {}: {}", words[0], std::strerror(failure)));
  return child;
}

class SshAllocation : public Allocation {
 public:
  SshAllocation(std::vector<std::string> hosts, std::vector<std::string> flags)
      : hosts_(std::move(hosts)), flags_(std::move(flags)) {}

  /// The agents get a moment to clear up after themselves.
  ~SshAllocation() override {
    const double patience = now() + 1;
    for (const pid_t client : clients_) {
      while (waitpid(client, nullptr, WNOHANG) == 0) {
        if (now() > patience) kill(client, SIGKILL);
        poll(nullptr, 0, 5);
      }
    }
  }

  std::vector<std::unique_ptr<Wire>> start() override {
    std::vector<std::unique_ptr<Wire>> wires;
    wires.reserve(hosts_.size());
    for (size_t node = 0; node < hosts_.size(); ++node) wires.push_back(connect(node));
    return wires;
  }

  std::string nameOf(size_t node) const override { return hosts_[node]; }
  std::string lastWordsOf(size_t node) const override { return lastLineOf(logOf(node)); }

  std::optional<std::string> awaited() override {
    constexpr double kMostSeconds = 60;
    if (!firstAsked_) firstAsked_ = now();
    return now() < *firstAsked_ + kMostSeconds ? std::optional<std::string>("ssh") : std::nullopt;
  }

 private:
  fs::path logOf(size_t node) const { return logs_.path() / std::to_string(node); }

  std::unique_ptr<Wire> connect(size_t node) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw InputError(fmt::format("cannot create a socket: {}", std::strerror(errno)));
    auto wire = std::make_unique<StreamWire>(FileHandle(ends[0]),
                                             FileHandle(fcntl(ends[0], F_DUPFD_CLOEXEC, 0)));
    // Of two settings ssh takes the first, which is the user's.
    const std::vector<std::string> words =
        joined(joined({"ssh"}, flags_), {"-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=20",
                                         "--", hosts_[node], agentCommand()});
    clients_.push_back(spawnOn(words, FileHandle(ends[1]), logOf(node)));
    wire->send(environment());
    return wire;
  }

  std::vector<std::string> hosts_, flags_;
  TemporaryFolder logs_;
  std::vector<pid_t> clients_;
  std::optional<double> firstAsked_;
};

}  // namespace

std::unique_ptr<Allocation> allocateBySsh(std::vector<std::string> hosts,
                                          std::vector<std::string> flags) {
  return std::make_unique<SshAllocation>(std::move(hosts), std::move(flags));
}

}  // namespace lw
