#pragma once

// All of tilelab's public interface.

#include <tilelab/attribute.hpp>
#include <tilelab/calibrate.hpp>
#include <tilelab/case_report.hpp>
#include <tilelab/check_operator.hpp>
#include <tilelab/dims.hpp>
#include <tilelab/dtype.hpp>
#include <tilelab/elementwise.hpp>
#include <tilelab/error.hpp>
#include <tilelab/function.hpp>
#include <tilelab/lower.hpp>
#include <tilelab/machine.hpp>
#include <tilelab/micro_op.hpp>
#include <tilelab/mismatch.hpp>
#include <tilelab/operation.hpp>
#include <tilelab/operator.hpp>
#include <tilelab/operators.hpp>
#include <tilelab/pad.hpp>
#include <tilelab/plugin.hpp>
#include <tilelab/program.hpp>
#include <tilelab/rearrange.hpp>
#include <tilelab/reduce.hpp>
#include <tilelab/registry.hpp>
#include <tilelab/report.hpp>
#include <tilelab/run.hpp>
#include <tilelab/scalar.hpp>
#include <tilelab/schedule.hpp>
#include <tilelab/simulate.hpp>
#include <tilelab/suite.hpp>
#include <tilelab/tensor.hpp>
#include <tilelab/tensor_file.hpp>
#include <tilelab/tensor_type.hpp>
#include <tilelab/tile.hpp>
#include <tilelab/trace.hpp>
#include <tilelab/version.hpp>
