#pragma once

#include "cluster/wire.h"
#include "search/runner.h"

// What a tuner and the agents on its nodes say to each other. A message starts with its kind.
//
//   To an agent                                    From it
//   beat                                           beat
//   environment NAME VALUE ...                     hello VERSION HOST BATCH
//   bytes CHUNK  (of the next capture)             note TEXT
//   quit                                           bye
//   open ID JOBS ASSIGNMENT                        answer ID BASELINE
//   build ID SCRIPT ...                            answer ID
//   batch ID CUT-OFF REFERENCE SCRIPT ...          answer ID TRIAL ...  (the reference's first)
//   time ID LIMIT SCRIPT                           answer ID TRIAL
//   confirm ID SCRIPT                              answer ID TRIAL
//                                                  error ID TEXT  (in place of any answer)

namespace lw {

constexpr const char* kProtocolVersion = "1";
constexpr double kSecondsBetweenBeats = 0.5;

/// The files of a FileWire are a stem with these endings.
constexpr const char *kRequestsEnding = ".requests", *kAnswersEnding = ".answers";

Message joined(Message first, const Message& second);

/// An empty path for the capture stands for the bytes that were sent.
Message toMessage(const Assignment& assignment);
Message toMessage(const Baseline& baseline);
Message toMessage(const Trial& trial);

/// Takes a message apart. Throws InputError if it is not as expected.
class MessageReader {
 public:
  explicit MessageReader(Message message) : message_(std::move(message)) {}

  bool isAtEnd() const { return next_ == message_.size(); }
  std::string word();
  double number();
  Script script() { return parseScript(word()); }
  Assignment assignment();
  Baseline baseline();
  Trial trial();

 private:
  Message message_;
  size_t next_ = 0;
};

}  // namespace lw
