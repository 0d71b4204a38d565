#include "measure/machine.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "support/process.h"

namespace lw {
namespace {

/// The fields of the first processor.
std::map<std::string, std::string> processorFields() {
  std::map<std::string, std::string> fields;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();)
    if (const size_t colon = line.find(": "); colon != std::string::npos)
      fields[line.substr(0, line.find_last_not_of(" \t", colon - 1) + 1)] = line.substr(colon + 2);
  return fields;
}

}  // namespace

int usableProcessors() {
  cpu_set_t processors;
  return sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
}

double secondsKeptWaiting() {
  double seconds = 0;
  std::error_code unknown;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", unknown))
    if (double running = 0, waiting = 0;
        std::ifstream(thread.path() / "schedstat") >> running >> waiting)
      seconds += 1e-9 * waiting;
  return seconds;
}

std::string processorName() {
  auto fields = processorFields();
  // A virtual machine may give many generations one name.
  if (fields.contains("model name") && fields.contains("model"))
    return fmt::format("{} (family {}, model {})", fields["model name"], fields["cpu family"],
                       fields["model"]);
  return fmt::format("processor {}/{}", fields["CPU implementer"], fields["CPU part"]);
}

std::string hostName() {
  utsname names = {};
  uname(&names);
  return names.nodename;
}

std::string describeMachine(const Toolchain& toolchain) {
  Command version{.words = toolchain.compiler, .capture = true, .timeoutSeconds = 60};
  version.words.emplace_back("--version");
  const std::string answer = run(version).output;
  struct stat tool = {};
  stat("/proc/self/exe", &tool);
  return fmt::format("{}\n{}\n{} target={} fp={}\ntool {}", processorName(),
                     answer.substr(0, answer.find('\n')), fmt::join(toolchain.flags, " "),
                     toolchain.target.name, toString(toolchain.fp), tool.st_size);
}

}  // namespace lw
