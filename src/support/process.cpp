#include "support/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/clock.h"
#include "support/error.h"
#include "support/file_handle.h"
#include "support/interrupt.h"

namespace lw {
namespace {

/// One of a child's output streams.
struct Pipe {
  FileHandle ours, theirs;

  void open() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      throw InputError(fmt::format("cannot create a pipe: {}", std::strerror(errno)));
    ours = FileHandle(ends[0]);
    theirs = FileHandle(ends[1]);
    fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  }

  /// Takes what has arrived, without waiting for more. Returns whether there was any.
  bool readInto(std::string& text) {
    if (!ours.isOpen()) return false;
    std::array<char, 1 << 16> buffer;
    const ssize_t count = read(ours.get(), buffer.data(), buffer.size());
    if (count > 0) text.append(buffer.data(), count);
    if (count == 0) ours = FileHandle();
    return count > 0;
  }
};

std::vector<std::string> environmentWith(const std::map<std::string, std::string>& added) {
  std::vector<std::string> settings;
  for (char** ours = environ; *ours; ++ours) {
    const std::string setting = *ours;
    if (!added.contains(setting.substr(0, setting.find('=')))) settings.push_back(setting);
  }
  for (const auto& [name, value] : added) settings.push_back(name + "=" + value);
  return settings;
}

std::vector<char*> pointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1, nullptr);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

pid_t spawn(const Command& command, const Pipe& output, const Pipe& errors) {
  if (command.words.empty()) throw InputError("cannot run an empty command");
  std::vector<std::string> words = command.words;
  std::vector<std::string> environment = environmentWith(command.environment);

  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  if (command.capture) {
    posix_spawn_file_actions_adddup2(&streams, output.theirs.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&streams, errors.theirs.get(), STDERR_FILENO);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  // Only a command that may have to be killed leaves our group, and with it the terminal.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (command.timeoutSeconds) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0].c_str(), &streams, &attributes,
                                   pointersTo(words).data(), pointersTo(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  if (failure) throw InputError(fmt::format("cannot run {}: {}", words[0], std::strerror(failure)));
  return child;
}

/// A command in our group hears the terminal's Ctrl-C itself, but not a signal sent to us alone.
void forwardTermination(pid_t child) {
  if (pendingInterrupt() == SIGTERM) kill(child, SIGTERM);
}

/// Ends a process and its descendants, which share our group and so cannot be signalled as one.
class Stopper {
 public:
  /// Asks them to end.
  explicit Stopper(pid_t root) {
    collect(root);
    send(SIGTERM);
  }

  /// Kills those that are left after a while. Returns whether there are none.
  bool isDone() {
    constexpr double kGraceSeconds = 3;
    if (now() - start_ > kGraceSeconds) send(SIGKILL);
    std::erase_if(processes_, [](const FileHandle& process) {
      pollfd end = {process.get(), POLLIN};
      return poll(&end, 1, 0) != 0;
    });
    return processes_.empty() && unheld_.empty();
  }

 private:
  void collect(pid_t process) {
    // A descriptor cannot come to mean another process, as a number can. Old kernels have none.
    if (FileHandle handle(syscall(SYS_pidfd_open, process, 0)); handle.isOpen())
      processes_.push_back(std::move(handle));
    else
      unheld_.push_back(process);
    std::error_code gone;
    namespace fs = std::filesystem;
    for (fs::directory_iterator thread(fmt::format("/proc/{}/task", process), gone);
         thread != fs::directory_iterator(); thread.increment(gone)) {
      std::ifstream children(thread->path() / "children");
      for (pid_t child = 0; children >> child;) collect(child);
    }
  }

  void send(int signal) {
    for (const FileHandle& process : processes_)
      syscall(SYS_pidfd_send_signal, process.get(), signal, nullptr, 0);
    for (const pid_t process : std::exchange(unheld_, {})) kill(process, signal);
  }

  double start_ = now();
  std::vector<FileHandle> processes_;
  std::vector<pid_t> unheld_;
};

}  // namespace

Outcome run(const Command& command) {
  Pipe output, errors;
  if (command.capture) {
    output.open();
    errors.open();
  }
  // Whoever started us may have left SIGCHLD ignored, which would discard the exit status.
  std::signal(SIGCHLD, SIG_DFL);
  const double start = now();
  const pid_t child = spawn(command, output, errors);
  output.theirs = FileHandle();
  errors.theirs = FileHandle();

  // The child's exit ends the wait, not the pipes' end: a server that it started may hold them.
  Outcome outcome;
  int status = 0;
  std::optional<Stopper> stopper;
  for (bool forwarded = false; waitpid(child, &status, WNOHANG) == 0;) {
    const double elapsed = now() - start;
    if (command.timeoutSeconds) {
      outcome.timedOut = elapsed > *command.timeoutSeconds;
      if (outcome.timedOut || pendingInterrupt()) kill(-child, SIGKILL);
    } else if (pendingInterrupt() && !std::exchange(forwarded, true)) {
      forwardTermination(child);
    }
    if (!stopper && elapsed > command.stopAfterSeconds.value_or(INFINITY)) stopper.emplace(child);
    if (stopper) stopper->isDone();
    // A nap costs at most a fiftieth of the run, unless a pipe will wake us anyway.
    std::array<pollfd, 2> pipes = {{{output.ours.get(), POLLIN}, {errors.ours.get(), POLLIN}}};
    const int nap = std::clamp(static_cast<int>(elapsed * 20), 1, 20);
    poll(pipes.data(), pipes.size(), output.ours.isOpen() ? 20 : command.capture ? 1 : nap);
    output.readInto(outcome.output);
    errors.readInto(outcome.errors);
  }
  while (output.readInto(outcome.output) || errors.readInto(outcome.errors)) continue;
  while (stopper && !stopper->isDone()) poll(nullptr, 0, 20);

  outcome.stopped = stopper.has_value();
  outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  outcome.status = outcome.signal ? 128 + outcome.signal : WEXITSTATUS(status);
  return outcome;
}

std::string become(std::vector<std::string> words) {
  execvp(words.at(0).c_str(), pointersTo(words).data());
  return std::strerror(errno);
}

std::string firstError(const Outcome& outcome) {
  std::istringstream lines(outcome.errors);
  for (std::string line; std::getline(lines, line);)
    if (const size_t at = line.find("error: "); at != std::string::npos) return line.substr(at);
  return "the compiler " + describe(outcome);
}

std::string describe(const Outcome& outcome) {
  if (outcome.timedOut) return "ran out of time";
  if (outcome.signal)
    return fmt::format("was killed by signal {} ({})", outcome.signal, strsignal(outcome.signal));
  return fmt::format("exited with status {}", outcome.status);
}

}  // namespace lw
