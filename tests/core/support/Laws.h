#pragma once

#include "tests/core/support/Cli.h"

namespace tracemend::test {

// Each comparison exports every iteration of a capture in two ways, and returns how the ETs first differ, or nothing.

/// Against `trim` and then `export`.
std::string compareWithTrimmed(const std::string& capture, const Strings& options = {"--fix", "auto"});

/// Against a partial reading. It counts those that were really partial.
std::string compareWithPartial(const std::string& capture, int& partialReadings,
                               const Strings& options = {"--fix", "auto"});

/// While it lives, captures of any size are read in part.
class PartialReading {
public:
    PartialReading() { qputenv("TRACEMEND_READ_WHOLE_BELOW", "1"); }
    ~PartialReading() { qunsetenv("TRACEMEND_READ_WHOLE_BELOW"); }
    PartialReading(const PartialReading&) = delete;
    PartialReading& operator=(const PartialReading&) = delete;
};

} // namespace tracemend::test
