#pragma once

#include "core/repair/Repair.h"

/// The options that make a repair from a pattern. Each throws Failure, with the form that it takes.
namespace tracemend::cli {

/// SELECTOR=TYPE[,bytes=N][,group=NAME]
Repair parseCommunicationRule(std::string_view text);

/// `SELECTOR=FACTOR`. Throws Failure.
Repair parseScaleRule(std::string_view text);

} // namespace tracemend::cli
