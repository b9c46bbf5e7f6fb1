#pragma once

#include "tests/core/support/Et.h"

#include <QTemporaryDir>

namespace tracemend::test {

/// A folder that is removed with this object.
class Scratch {
public:
    std::string path() const { return m_folder.path().toStdString(); }
    std::string operator/(const std::string& name) const { return path() + '/' + name; }
    /// Returns the file's path.
    std::string write(const std::string& name, std::string_view bytes) const;

private:
    QTemporaryDir m_folder;
};

struct Outcome {
    int status = 0;
    std::string out;
    std::string err;

    /// What was printed. Throws, with the error message, if that is not JSON.
    Json json() const;
};

/// Runs tracemend-cli within this process.
Outcome runCli(Strings arguments);
/// The report of `check`.
Json check(Strings arguments);
/// The bytes of the ET that `export` writes for one rank. Throws if it writes none.
std::string exportOne(Strings arguments);

/// "unlinked-kernel 64" for each problem of a rank's report, or of the whole report.
Strings problemsOf(const Json& report);
/// The first problem of a kind. Throws if there is none.
Json problemOf(const Json& report, const std::string& kind);

} // namespace tracemend::test
