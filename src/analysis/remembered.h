#pragma once

#include <cstddef>
#include <map>
#include <utility>

namespace lw {

/// Sketches ask the same questions for point after point of a space.
template <class Key, class Compute>
auto remembered(Key key, const Compute& compute) {
  constexpr size_t kMostAnswers = 10'000;
  static thread_local std::map<Key, decltype(compute())> answers;
  if (const auto found = answers.find(key); found != answers.end()) return found->second;
  if (answers.size() == kMostAnswers) answers.clear();
  return answers.emplace(std::move(key), compute()).first->second;
}

}  // namespace lw
