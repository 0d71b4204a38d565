#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/file_handle.h"

namespace lw {

/// Words of any bytes.
using Message = std::vector<std::string>;

/// One end of a stream of messages. Nothing but wait() waits for the other end.
class Wire {
 public:
  virtual ~Wire() = default;

  void send(const Message& message);
  /// Skips whatever else is in the stream, such as a login script's greeting.
  std::optional<Message> receive();

  /// Returns when there may be something to receive.
  virtual void wait() const = 0;

  bool isBackedUp() const { return !unsent_.empty(); }
  bool isClosed() const { return isClosed_; }

 protected:
  /// These return how many bytes they moved, or nothing if the other end is gone.
  virtual std::optional<size_t> write(std::string_view bytes) = 0;
  virtual std::optional<size_t> read(std::string& bytes) = 0;

 private:
  void flush();

  std::string unsent_, unread_;
  bool isClosed_ = false;
};

/// Over pipes or a socket.
class StreamWire : public Wire {
 public:
  StreamWire(FileHandle input, FileHandle output);
  void wait() const override;

 private:
  std::optional<size_t> write(std::string_view bytes) override;
  std::optional<size_t> read(std::string& bytes) override;

  FileHandle input_, output_;
};

/// Over two files that exist, on a file system that both ends see. Each is opened anew for every
/// use, which is when NFS promises to show what another host has written.
class FileWire : public Wire {
 public:
  FileWire(std::filesystem::path input, std::filesystem::path output);
  void wait() const override;

 private:
  std::optional<size_t> write(std::string_view bytes) override;
  std::optional<size_t> read(std::string& bytes) override;

  std::filesystem::path input_, output_;
  off_t offset_ = 0;
  double nextLook_ = 0;
};

}  // namespace lw
