#pragma once

#include <fmt/core.h>

#include <map>
#include <string>

namespace lw {

/// Lines of C, indented by their braces.
class Code {
 public:
  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    text_.append(2 * depth_, ' ');
    text_ += fmt::format(format, std::forward<Values>(values)...) + "\n";
  }

  /// Writes a header, which may be empty, and its opening brace.
  template <class... Values>
  void open(fmt::format_string<Values...> format, Values&&... values) {
    const std::string header = fmt::format(format, std::forward<Values>(values)...);
    line("{}{}{{", header, header.empty() ? "" : " ");
    ++depth_;
  }

  void otherwise() {
    leaveScope();
    open("}} else");
  }

  void close(size_t braces = 1) {
    for (; braces > 0; --braces) {
      leaveScope();
      line("}}");
    }
  }

  /// The name of a `long` with this value, declared here unless one is in scope. The variables in
  /// `value` may not change or be hidden while it is.
  std::string nameFor(const std::string& value) {
    const auto [entry, isNew] =
        named_.try_emplace(value, fmt::format("lw_at{}", named_.size()), depth_);
    if (isNew) line("const long {} = {};", entry->second.first, value);
    return entry->second.first;
  }

  const std::string& text() const { return text_; }

 private:
  void leaveScope() {
    --depth_;
    std::erase_if(named_, [&](const auto& entry) { return entry.second.second > depth_; });
  }

  std::map<std::string, std::pair<std::string, size_t>> named_;  ///< Name and depth, by value.
  std::string text_;
  size_t depth_ = 0;
};

}  // namespace lw
