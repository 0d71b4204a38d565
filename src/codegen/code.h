#pragma once

#include <fmt/core.h>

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
    --depth_;
    open("}} else");
  }

  void close(size_t braces = 1) {
    for (; braces > 0; --braces) {
      --depth_;
      line("}}");
    }
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  size_t depth_ = 0;
};

}  // namespace lw
