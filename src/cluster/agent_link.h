#pragma once

#include <fstream>
#include <memory>

#include "cluster/protocol.h"

namespace lw {

/// The tuner's end of a talk with one agent, which works on one question at a time.
class AgentLink {
 public:
  enum class State { Awaited, Present, Lost };

  explicit AgentLink(std::unique_ptr<Wire> wire) : wire_(std::move(wire)) {}
  ~AgentLink() { wire_->send({"quit"}); }
  AgentLink(const AgentLink&) = delete;
  AgentLink& operator=(const AgentLink&) = delete;

  /// Sends and receives what it can. Returns the agent's notes.
  std::vector<std::string> pump();

  /// `upload` is sent first, unless it is empty. Any earlier answer is forgotten.
  void ask(const std::string& kind, const Message& words, const std::filesystem::path& upload = {});
  bool isBusy() const { return isBusy_; }
  /// The answer to the last question, if it has come. Throws InputError if that is an error.
  std::optional<MessageReader> answer() const;

  State state() const { return state_; }
  /// Whether it has been heard from in the last few seconds.
  bool isResponsive() const;
  void giveUp(std::string reason);

  const std::string& host() const { return host_; }
  int batchSize() const { return batchSize_; }
  const std::string& whyLost() const { return whyLost_; }

 private:
  void hear(const Message& message, std::vector<std::string>& notes);
  void sendQuestion();

  std::unique_ptr<Wire> wire_;
  State state_ = State::Awaited;
  std::string host_, whyLost_;
  int batchSize_ = 1;
  double lastPump_ = 0, lastBeat_ = 0, silence_ = 0;

  int questions_ = 0;
  bool isBusy_ = false;
  std::ifstream upload_;
  Message question_;  ///< Until it is sent.
  std::optional<Message> answer_;
};

}  // namespace lw
