// A calibration's predictions and errors, as text and JSON.
#pragma once

#include <string>
#include <tilelab/calibrate.hpp>

namespace tilelab::internal {

std::string calibration_text(const Calibration& calibration);
std::string calibration_json(const Calibration& calibration, const std::vector<std::string>& warnings);

}  // namespace tilelab::internal
