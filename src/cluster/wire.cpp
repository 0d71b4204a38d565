#include "cluster/wire.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "support/clock.h"

namespace lw {
namespace {

// A message is a line: this mark, then each word behind a tab.
constexpr std::string_view kMark = "@loopwright";
constexpr int kMillisecondsBetweenLooks = 20;

using Buffer = std::array<char, 1 << 16>;

std::string encode(const Message& message) {
  std::string line(kMark);
  for (const std::string& word : message) {
    line += '\t';
    for (const char c : word) {
      if (c == '\\' || c == '\t' || c == '\n') line += '\\';
      line += c == '\t' ? 't' : c == '\n' ? 'n' : c;
    }
  }
  return line + '\n';
}

Message decode(std::string_view words) {
  Message message;
  bool isEscaped = false;
  for (const char c : words) {
    if (c == '\t')
      message.emplace_back();
    else if (message.empty())
      break;
    else if (std::exchange(isEscaped, false))
      message.back() += c == 't' ? '\t' : c == 'n' ? '\n' : c;
    else if (c == '\\')
      isEscaped = true;
    else
      message.back() += c;
  }
  return message;
}

std::optional<size_t> bytesMoved(ssize_t result) {
  if (result >= 0) return result;
  return errno == EAGAIN || errno == EINTR ? std::optional<size_t>(0) : std::nullopt;
}

}  // namespace

void Wire::send(const Message& message) {
  unsent_ += encode(message);
  flush();
}

void Wire::flush() {
  while (!unsent_.empty()) {
    const std::optional<size_t> count = write(unsent_);
    if (count == 0) return;
    isClosed_ |= !count;
    unsent_.erase(0, count.value_or(unsent_.size()));
  }
}

std::optional<Message> Wire::receive() {
  flush();
  while (true) {
    if (const size_t end = unread_.find('\n'); end != std::string::npos) {
      const size_t mark = unread_.find(kMark);
      const size_t words = mark < end ? mark + kMark.size() : end;
      Message message = decode(std::string_view(unread_).substr(words, end - words));
      unread_.erase(0, end + 1);
      if (!message.empty()) return message;
    } else if (const std::optional<size_t> count = read(unread_); count.value_or(0) == 0) {
      isClosed_ |= !count;
      return std::nullopt;
    }
  }
}

StreamWire::StreamWire(FileHandle input, FileHandle output)
    : input_(std::move(input)), output_(std::move(output)) {}

void StreamWire::wait() const {
  pollfd input = {input_.get(), POLLIN};
  poll(&input, 1, 500);
}

std::optional<size_t> StreamWire::write(std::string_view bytes) {
  const ssize_t sent =
      ::send(output_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  const bool isPipe = sent < 0 && errno == ENOTSOCK;
  return bytesMoved(isPipe ? ::write(output_.get(), bytes.data(), bytes.size()) : sent);
}

std::optional<size_t> StreamWire::read(std::string& bytes) {
  pollfd input = {input_.get(), POLLIN};
  if (poll(&input, 1, 0) <= 0) return 0;
  Buffer buffer;
  const ssize_t count = ::read(input_.get(), buffer.data(), buffer.size());
  if (count > 0) bytes.append(buffer.data(), count);
  return count == 0 ? std::nullopt : bytesMoved(count);
}

FileWire::FileWire(std::filesystem::path input, std::filesystem::path output)
    : input_(std::move(input)), output_(std::move(output)) {}

void FileWire::wait() const { poll(nullptr, 0, kMillisecondsBetweenLooks); }

std::optional<size_t> FileWire::write(std::string_view bytes) {
  const FileHandle file(open(output_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  return bytesMoved(file.isOpen() ? ::write(file.get(), bytes.data(), bytes.size()) : -1);
}

std::optional<size_t> FileWire::read(std::string& bytes) {
  if (now() < nextLook_) return 0;
  const FileHandle file(open(input_.c_str(), O_RDONLY | O_CLOEXEC));
  Buffer buffer;
  const ssize_t count =
      file.isOpen() ? pread(file.get(), buffer.data(), buffer.size(), offset_) : -1;
  if (count > 0) {
    bytes.append(buffer.data(), count);
    offset_ += count;
  } else {
    nextLook_ = now() + 1e-3 * kMillisecondsBetweenLooks;
  }
  return bytesMoved(count);
}

}  // namespace lw
