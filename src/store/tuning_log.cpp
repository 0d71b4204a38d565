#include "store/tuning_log.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/files.h"

namespace lw {
namespace {

using Json = nlohmann::json;

constexpr int kVersion = 1;

/// Calls `visit` with the name and the value of each field but the trials.
template <class Log, class Visit>
void forEachField(Log& log, const Visit& visit) {
  visit("file", log.file);
  visit("function", log.function);
  visit("line", log.line);
  visit("source", log.source);
  visit("sizes", log.sizes);
  visit("target", log.target);
  visit("script", log.script);
  visit("threads", log.threads);
  visit("program_seconds", log.programSeconds);
  visit("original_seconds", log.originalSeconds);
  visit("untuned_seconds", log.untunedSeconds);
  visit("tuned_seconds", log.tunedSeconds);
  visit("original_estimated", log.originalEstimated);
  visit("remembered", log.remembered);
  visit("operations", log.operations);
  visit("bytes", log.bytes);
  visit("peak_operations", log.peakOperations);
  visit("peak_bytes", log.peakBytes);
  visit("processor", log.processor);
  visit("compiler", log.compiler);
}

}  // namespace

// JSON has no infinity. It is written as null, which leaves a field at its default.
void writeTuningLog(const std::filesystem::path& path, const TuningLog& log) {
  Json searches = Json::array();
  for (const SearchLog& search : log.searches) {
    Json json = {{"trials", Json::array()}};
    forEachField(search, [&](const char* name, const auto& value) { json[name] = value; });
    for (const auto& [elapsed, seconds] : search.trials)
      json["trials"].push_back({elapsed, seconds});
    searches.push_back(json);
  }
  const Json json = {{"version", kVersion},
                     {"command", log.command},
                     {"date", log.date},
                     {"folder", log.folder},
                     {"searches", searches}};
  replaceFile(path, json.dump(1, ' ', false, Json::error_handler_t::replace));
}

TuningLog readTuningLog(const std::filesystem::path& path) {
  try {
    const Json json = Json::parse(readFile(path));
    if (json.at("version") > kVersion)
      throw InputError(fmt::format("{} was written by a newer loopwright", path.string()));
    TuningLog log{json.at("command"), json.at("date"), json.at("folder")};
    for (const Json& fields : json.at("searches")) {
      SearchLog& search = log.searches.emplace_back();
      forEachField(search, [&]<class Value>(const char* name, Value& value) {
        if (std::is_integral_v<Value> && fields.at(name).is_number_float())
          throw InputError(
              fmt::format("{} is damaged ({} is no integer); tune again", path.string(), name));
        if (!fields.at(name).is_null()) fields.at(name).get_to(value);
      });
      for (const Json& mark : fields.at("trials"))
        search.trials.push_back(
            {mark.at(0).get<double>(), mark.at(1).is_null() ? INFINITY : mark.at(1).get<double>()});
    }
    return log;
  } catch (const Json::exception& damage) {
    throw InputError(fmt::format("{} is damaged ({}); tune again", path.string(), damage.what()));
  }
}

}  // namespace lw
