// The parts of a report as JSON, as the program and the server both write them.

#ifndef FRIEZE_API_REPORT_JSON_H_
#define FRIEZE_API_REPORT_JSON_H_

#include <nlohmann/json.hpp>
#include <string>

#include "frieze/report.h"

namespace frieze::tooling {

using Json = nlohmann::ordered_json;

// In ASCII. A byte that is not UTF-8 becomes U+FFFD.
inline std::string OneLine(const Json& json) {
  return json.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

inline Json ToJson(const Size& size) {
  if (size.value) return *size.value;
  return size.expression.empty() ? Json() : Json(size.expression);
}

inline Json ToJson(const ValueInfo& info) {
  Json shape = info.shape ? Json::array() : Json();
  for (size_t i = 0; info.shape && i < info.shape->size(); ++i) shape += ToJson((*info.shape)[i]);
  return {{"name", info.name},
          {"kind", Name(info.kind)},
          {"dtype", info.dtype ? Json(Name(*info.dtype)) : Json()},
          {"shape", shape}};
}

inline Json ToJson(const Constraint& constraint) {
  return {{"condition", constraint.condition}, {"nodes", constraint.nodes}};
}

inline Json ToJson(const ValueConstraint& range) {
  return {{"input", range.input}, {"min", range.min}, {"max", range.max}, {"nodes", range.nodes}};
}

// Whether requests may be batched; and if not, why.
inline Json BatchingJson(const std::string& obstacle) {
  return {{"batchable", obstacle.empty()}, {"reason", obstacle.empty() ? Json() : Json(obstacle)}};
}

}  // namespace frieze::tooling

#endif  // FRIEZE_API_REPORT_JSON_H_
