#include "cluster/agent_link.h"

#include <algorithm>

#include "support/clock.h"

namespace lw {
namespace {

constexpr double kUnresponsiveSeconds = 4, kLostSeconds = 60;
constexpr size_t kChunkBytes = 128 << 10;

}  // namespace

std::vector<std::string> AgentLink::pump() {
  std::vector<std::string> notes;
  if (state_ == State::Lost) return notes;
  // Time in which we did not listen, or were suspended, is not the node's fault.
  silence_ += std::min(now() - std::exchange(lastPump_, now()), kSecondsBetweenBeats);
  while (const std::optional<Message> message = wire_->receive()) hear(*message, notes);
  sendQuestion();
  if (state_ == State::Present && now() > lastBeat_ + 10 * kSecondsBetweenBeats) {
    wire_->send({"beat"});
    lastBeat_ = now();
  }
  if (wire_->isClosed()) giveUp("the connection ended");
  if (state_ == State::Present && silence_ > kLostSeconds)
    giveUp("it has been silent for a minute");
  return notes;
}

void AgentLink::hear(const Message& message, std::vector<std::string>& notes) {
  silence_ = 0;
  const std::string& kind = message[0];
  if (kind == "bye") giveUp("it was told to end");
  if (message.size() < 2 || state_ == State::Lost) return;
  if (kind == "note") notes.push_back(message[1]);
  if (kind == "hello") {
    if (message[1] != kProtocolVersion || message.size() != 4)
      return giveUp("it runs another version of loopwright");
    state_ = State::Present;
    host_ = message[2];
    batchSize_ = std::max(std::atoi(message[3].c_str()), 1);
  }
  if ((kind == "answer" || kind == "error") && message[1] == std::to_string(questions_)) {
    answer_ = message;
    isBusy_ = false;
  }
}

void AgentLink::ask(const std::string& kind, const Message& words,
                    const std::filesystem::path& upload) {
  question_ = joined({kind, std::to_string(++questions_)}, words);
  upload_ = upload.empty() ? std::ifstream() : std::ifstream(upload, std::ios::binary);
  answer_.reset();
  isBusy_ = true;
  sendQuestion();
}

void AgentLink::sendQuestion() {
  while (!question_.empty() && !wire_->isBackedUp() && !wire_->isClosed()) {
    std::string chunk(upload_.is_open() ? kChunkBytes : 0, 0);
    chunk.resize(upload_.read(chunk.data(), std::ssize(chunk)).gcount());
    wire_->send(chunk.empty() ? std::exchange(question_, {}) : Message{"bytes", chunk});
  }
}

std::optional<MessageReader> AgentLink::answer() const {
  if (!answer_) return std::nullopt;
  if (answer_->front() == "error") throw InputError(answer_->back());
  return MessageReader({answer_->begin() + 2, answer_->end()});
}

bool AgentLink::isResponsive() const {
  return state_ == State::Present && silence_ < kUnresponsiveSeconds;
}

void AgentLink::giveUp(std::string reason) {
  if (std::exchange(state_, State::Lost) == State::Lost) return;
  whyLost_ = std::move(reason);
  wire_->send({"quit"});
}

}  // namespace lw
