// The ONNX ops that tilelab has no operator for, and writes as several.
#pragma once

#include "onnx/translation.hpp"

namespace tilelab::internal::model {

std::vector<Rule> composite_rules();

}  // namespace tilelab::internal::model
