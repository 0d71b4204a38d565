#include "cluster/agent.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <condition_variable>
#include <fstream>
#include <mutex>
#include <set>
#include <thread>

#include "cluster/protocol.h"
#include "measure/machine.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/interrupt.h"

namespace lw {
namespace {

/// A tuner that was killed cannot say so, and must not keep a node from others.
constexpr double kMostSilentSeconds = 120;

std::unique_ptr<Wire> wireFor(const std::vector<std::string>& arguments) {
  if (!arguments.empty())
    return std::make_unique<FileWire>(arguments[0] + kRequestsEnding,
                                      arguments[0] + kAnswersEnding);
  return std::make_unique<StreamWire>(FileHandle(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)),
                                      FileHandle(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)));
}

/// A search path of the tuner's goes before ours.
void adoptEnvironment(MessageReader& settings) {
  while (!settings.isAtEnd()) {
    const std::string name = settings.word();
    std::string value = settings.word();
    if (const char* ours = std::getenv(name.c_str()); ours && *ours && name.ends_with("PATH"))
      value += std::string(":") + ours;
    setenv(name.c_str(), value.c_str(), 1);
  }
}

class Agent {
 public:
  Agent(std::unique_ptr<Wire> wire, std::vector<std::string> workerCommand)
      : wire_(std::move(wire)), workerCommand_(std::move(workerCommand)) {}

  void serve() {
    send({"hello", kProtocolVersion, hostName(),
          fmt::to_string(LocalRunner(workerCommand_, std::nullopt).batchSize())});
    const std::jthread heart([this](const std::stop_token& stop) { beat(stop); });
    for (double heard = now(); !pendingInterrupt() && now() < heard + kMostSilentSeconds;) {
      std::optional<Message> message = receive();
      if (message && message->front() == "quit") break;
      if (message) {
        obey(MessageReader(std::move(*message)));
        heard = now();
      } else {
        wire_->wait();
      }
    }
    send({"bye"});
  }

 private:
  /// Ends whatever runs once the tuner is gone.
  void checkWire() const {
    if (wire_->isClosed()) kill(getpid(), SIGTERM);
  }

  void send(const Message& message) {
    const std::scoped_lock lock(mutex_);
    wire_->send(message);
    checkWire();
  }

  std::optional<Message> receive() {
    const std::scoped_lock lock(mutex_);
    std::optional<Message> message = wire_->receive();
    checkWire();
    return message;
  }

  void beat(const std::stop_token& stop) {
    std::mutex idle;
    std::unique_lock lock(idle);
    std::condition_variable_any never;
    const std::chrono::duration<double> pause(kSecondsBetweenBeats);
    while (!never.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); }))
      send({"beat"});
  }

  void obey(MessageReader request) {
    const std::string kind = request.word();
    if (kind == "beat") return;
    if (kind == "environment") return adoptEnvironment(request);
    if (kind == "bytes") {
      std::ofstream(folder_.path() / "arriving", std::ios::binary | std::ios::app)
          << request.word();
      return;
    }
    const std::string id = request.word();
    try {
      send(joined({"answer", id}, answer(kind, request)));
    } catch (const std::runtime_error& error) {
      send({"error", id, error.what()});
    }
  }

  Message answer(const std::string& kind, MessageReader& request) {
    if (kind == "open") return open(request);
    if (!referee_) throw InputError("no call is open");
    if (kind == "build") {
      prepareRest(request);
      return {};
    }
    if (kind == "confirm") return toMessage(confirm(prepareRest(request).at(0)));
    const double limit = request.number();
    const std::vector<Script> scripts = prepareRest(request, kind == "batch");
    return kind == "batch" ? timeBatch(scripts, limit) : toMessage(time(scripts.at(0), limit));
  }

  Message open(MessageReader& request) {
    referee_.reset();
    timed_.clear();
    const auto jobs = static_cast<int>(request.number());
    Assignment assignment = request.assignment();
    if (assignment.capture.empty()) {
      assignment.capture = folder_.path() / "capture";
      std::filesystem::rename(folder_.path() / "arriving", assignment.capture);
    }
    assignment.note = [this](const std::string& text) { send({"note", text}); };
    if (usableProcessors() < assignment.threads)
      assignment.note(fmt::format("{} has {} processors for {} threads; --threads sets how many",
                                  hostName(), usableProcessors(), assignment.threads));
    referee_ =
        LocalRunner(workerCommand_, jobs ? std::optional(jobs) : std::nullopt).open(assignment);
    return toMessage(referee_->baseline());
  }

  /// All of a batch but its reference are guesses.
  std::vector<Script> prepareRest(MessageReader& request, bool isBatch = false) {
    std::vector<Script> scripts;
    while (!request.isAtEnd()) scripts.push_back(request.script());
    for (size_t i = 1; isBatch && i < scripts.size(); ++i) referee_->expect(scripts[i]);
    referee_->prepare(scripts);
    return scripts;
  }

  Trial time(const Script& script, double limit) {
    Trial trial = referee_->time(script, limit);
    if (trial.passed()) timed_.insert(script);
    return trial;
  }

  /// Some checks build on what a timed run has found.
  Trial confirm(const Script& script) {
    if (!timed_.contains(script))
      if (Trial trial = time(script, INFINITY); !trial.passed()) return trial;
    return referee_->confirm(script);
  }

  /// The first script is the reference, and the others are stopped at `cutOff` times its time.
  Message timeBatch(const std::vector<Script>& scripts, double cutOff) {
    const bool isNew = !timed_.contains(scripts.at(0));
    Trial reference = time(scripts[0], INFINITY);
    if (!reference.passed()) return toMessage(reference);
    Message trials;
    for (size_t i = 1; i < scripts.size(); ++i)
      trials = joined(trials, toMessage(time(scripts[i], cutOff * reference.seconds)));
    // One slow run of the reference would flatter all the others.
    if (const Trial again = isNew ? time(scripts[0], INFINITY) : reference; again.passed())
      reference.seconds = std::min(reference.seconds, again.seconds);
    return joined(toMessage(reference), trials);
  }

  std::unique_ptr<Wire> wire_;
  std::mutex mutex_;  ///< Of the wire.
  std::vector<std::string> workerCommand_;
  TemporaryFolder folder_;
  std::unique_ptr<CallReferee> referee_;
  std::set<Script> timed_;
};

}  // namespace

int agentMain(const std::vector<std::string>& arguments,
              const std::vector<std::string>& workerCommand) {
  const DeferredInterrupts interrupts;
  std::signal(SIGPIPE, SIG_IGN);
  Agent(wireFor(arguments), workerCommand).serve();
  return 0;
}

}  // namespace lw
