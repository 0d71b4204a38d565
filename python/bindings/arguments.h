#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <vector>

#include "triton/launch.h"

namespace lw::triton {

/// The arguments of one launch that are not constexpr, with tuples spread out. Arrays are not
/// copied, and must outlive it.
class LaunchArguments {
 public:
  /// `expand` turns any other object into a word for the key and the values that stand for it.
  LaunchArguments(const nanobind::tuple& values, const nanobind::callable& expand);

  struct Entry {
    lw_slot slot{};
    bool isReadOnly = false;
  };

  const std::vector<Entry>& entries() const { return entries_; }
  /// Launches with one key get one signature from Triton.
  const std::string& key() const { return key_; }
  int64_t arrayBytes() const { return arrayBytes_; }

 private:
  void add(nanobind::handle value, const nanobind::callable& expand);
  void addInteger(nanobind::handle value);
  bool addBuffer(nanobind::handle value);
  bool addTensor(nanobind::handle value);
  void addArray(Entry entry);

  std::vector<Entry> entries_;
  std::string key_;
  int64_t arrayBytes_ = 0;
};

}  // namespace lw::triton
