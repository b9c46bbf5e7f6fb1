#pragma once

#include "tests/core/support/Cli.h"

namespace tracemend::test {

/// The path of a trace: in `tests/data` if the project holds it, else in the corpus beside the project.
std::string corpus(const std::string& path);

/// For a suite's initTestCase(): skips the suite where there is no corpus, or fails if one is required.
void requireCorpus();

/// For a test's data function: a row for each capture of `cases`, `recorded` and `parallel`, tagged with its path.
void addRowForEachCapture();

Outcome runProgram(const char* program, Strings arguments);
/// The figures of check_et.py, for each ET. Throws with the rules that are broken.
Json checkEt(Strings arguments);
/// Exports one rank, and holds the ET against the device trace. Gives the checker's figures and the rank's report.
Json exportAndCheck(Strings arguments, const std::string& device);
/// The same for a folder with one pair.
Json checkPair(const std::string& folder, Strings options = {});
/// The report of the first rank.
Json rankReport(const std::string& path, Strings options = {});
/// The kind of each problem, sorted.
Strings kindsOf(const Json& report);

} // namespace tracemend::test
