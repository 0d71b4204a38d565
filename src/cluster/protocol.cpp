#include "cluster/protocol.h"

#include <fmt/format.h>

namespace lw {

Message joined(Message first, const Message& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string MessageReader::word() {
  if (isAtEnd()) throw InputError("a message between nodes is cut short");
  return std::move(message_[next_++]);
}

double MessageReader::number() {
  const std::string text = word();
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || *end) throw InputError("a message between nodes is garbled");
  return value;
}

Message toMessage(const Assignment& assignment) {
  return {serialise(assignment.descriptor),   assignment.capture,
          fmt::to_string(assignment.threads), toString(assignment.untuned),
          fmt::to_string(assignment.seconds), fmt::to_string(assignment.fraction)};
}

Assignment MessageReader::assignment() {
  Descriptor descriptor = parseDescriptor(word());
  return {std::move(descriptor), word(), static_cast<int>(number()), script(), number(), number()};
}

Message toMessage(const Baseline& baseline) {
  return {fmt::to_string(baseline.original.seconds),
          fmt::to_string(baseline.original.estimated),
          baseline.machine,
          fmt::to_string(baseline.roofs.operations),
          fmt::to_string(baseline.roofs.bytes),
          baseline.shortening};
}

Baseline MessageReader::baseline() {
  return {{number(), word() == "true"}, word(), {number(), number()}, word()};
}

Message toMessage(const Trial& trial) {
  return {fmt::to_string(static_cast<int>(trial.verdict)), fmt::to_string(trial.seconds),
          trial.detail, fmt::to_string(trial.isDisturbed)};
}

Trial MessageReader::trial() {
  return {static_cast<Trial::Verdict>(static_cast<int>(number())), number(), word(), false,
          word() == "true"};
}

}  // namespace lw
