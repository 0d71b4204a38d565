#include <fmt/format.h>
#include <gmock/gmock.h>

#include "cluster/cluster_runner.h"
#include "cluster/protocol.h"

namespace lw {
namespace {

/// One end of a wire in memory, which carries a few bytes at a time.
struct MemoryWire : Wire {
  MemoryWire(std::string& input, std::string& output) : input(input), output(output) {}
  void wait() const override {}

  std::optional<size_t> write(std::string_view bytes) override {
    output += bytes.substr(0, 7);
    return bytes.substr(0, 7).size();
  }

  std::optional<size_t> read(std::string& bytes) override {
    beforeRead();
    bytes += input;
    return std::exchange(input, "").size();
  }

  std::string &input, &output;
  std::function<void()> beforeRead = [] {};
};

TEST(Wire, CarriesAnyBytesPastAGreeting) {
  std::string stream = "Welcome!\nno newline", unused;
  Message message = {"", "\\n", ""};
  for (int byte = 0; byte < 256; ++byte) message[0] += static_cast<char>(byte);
  MemoryWire(unused, stream).send(message);
  MemoryWire receiver(stream, unused);
  EXPECT_EQ(receiver.receive(), message);
  EXPECT_EQ(receiver.receive(), std::nullopt);
}

Script taking(int seconds) { return {{"take", {std::to_string(seconds)}}}; }

/// An agent on which each script takes a multiple of the time that it names.
struct SimulatedAgent {
  explicit SimulatedAgent(double slowness) : slowness(slowness) {
    wire.send({"hello", kProtocolVersion, "host", "2"});
  }

  void serve() {
    while (std::optional<Message> message = wire.receive()) {
      const Message& words = *message;
      if (words.size() < 2) continue;
      Message answer = {"answer", words[1]};
      if (words[0] == "open")
        answer = joined(answer, toMessage(Baseline{.machine = fmt::to_string(slowness)}));
      for (const std::string& word : words) {
        if (!word.starts_with("take ")) continue;
        answer = joined(answer, toMessage(Trial{.seconds = slowness * std::stoi(word.substr(5))}));
      }
      wire.send(isDoomed ? Message{"bye"} : answer);
    }
  }

  double slowness;
  bool isDoomed = false;
  std::string requests, answers;
  MemoryWire wire{requests, answers};
};

struct SimulatedAllocation : Allocation {
  explicit SimulatedAllocation(std::vector<SimulatedAgent*> agents) : agents(std::move(agents)) {}

  std::vector<std::unique_ptr<Wire>> start() override {
    std::vector<std::unique_ptr<Wire>> wires;
    for (SimulatedAgent* agent : agents) {
      auto wire = std::make_unique<MemoryWire>(agent->answers, agent->requests);
      wire->beforeRead = [agent] { agent->serve(); };
      wires.push_back(std::move(wire));
    }
    return wires;
  }

  std::string nameOf(size_t node) const override { return std::to_string(node); }
  std::string lastWordsOf(size_t /*node*/) const override { return ""; }
  std::optional<std::string> awaited() override { return "nodes"; }
  std::filesystem::path share(const std::filesystem::path& file) override { return file; }

  std::vector<SimulatedAgent*> agents;
};

struct TwoNodes : testing::Test {
  TwoNodes() {
    runner->start();
    referee = runner->open({.capture = "capture", .seconds = 100});
    referee->prepare({taking(10)});
    referee->time(taking(10), INFINITY);
  }

  Trial time(int seconds) { return referee->time(taking(seconds), INFINITY); }

  SimulatedAgent fast{1}, slow{4};
  Progress progress{true};
  std::unique_ptr<Runner> runner = makeClusterRunner(
      std::make_unique<SimulatedAllocation>(std::vector{&fast, &slow}), std::nullopt, progress);
  std::unique_ptr<CallReferee> referee;
};

TEST_F(TwoNodes, ASlowerNodesTimesAreScaledByTheReference) {
  referee->prepare({taking(7), taking(5)});
  EXPECT_FALSE(time(7).isConverted);
  for (int run = 0; run < 2; ++run) {
    const Trial trial = time(5);
    EXPECT_TRUE(trial.isConverted);
    EXPECT_EQ(trial.seconds, 5);
  }
  EXPECT_TRUE(referee->confirm(taking(5)).passed());
  EXPECT_FALSE(time(5).isConverted);
}

TEST_F(TwoNodes, ALostNodeCostsOnlyItsTrials) {
  fast.isDoomed = true;
  referee->prepare({taking(7), taking(5)});
  EXPECT_EQ(time(7).verdict, Trial::Verdict::Unfinished);
  EXPECT_EQ(time(5).seconds, 5);
  EXPECT_EQ(time(10).seconds, 10);
  EXPECT_FALSE(runner->isLost());
  slow.isDoomed = true;
  EXPECT_EQ(time(5).verdict, Trial::Verdict::Unfinished);
  EXPECT_TRUE(runner->isLost());
}

}  // namespace
}  // namespace lw
