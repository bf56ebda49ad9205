#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

namespace perfsweep {

/// Input that is refused before anything is changed: exit status 2.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bad input that one key of the spec is to blame for. The message gains that key's file and line.
class BadSetting : public BadInput {
 public:
  BadSetting(std::string key, const std::string& cause) : BadInput(cause), key_(std::move(key)) {}
  const std::string& key() const { return key_; }

 private:
  std::string key_;
};

/// To be called now and then in a long computation: it throws if the job is stopping.
using Interruption = std::function<void()>;

}  // namespace perfsweep
