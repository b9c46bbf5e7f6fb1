#pragma once

#include <QTest>
#include <map>

namespace tracemend {

/// The suites of a test program, by name.
inline std::map<QString, QObject* (*)()>& suites()
{
    static std::map<QString, QObject* (*)()> all;
    return all;
}

/// Runs the suite that the first argument names, with the other arguments as Qt Test's. With none, runs all suites.
inline int runSuites(QStringList arguments)
{
    const QString chosen = arguments.size() > 1 && suites().contains(arguments[1]) ? arguments.takeAt(1) : QString();
    int failures = 0;
    for (const auto& [name, make] : suites()) {
        if (chosen.isEmpty() || name == chosen)
            failures += QTest::qExec(std::unique_ptr<QObject>(make()).get(), arguments);
    }
    return failures == 0 ? 0 : 1;
}

} // namespace tracemend

/// Adds a suite to the program that it is compiled into.
#define TRACEMEND_SUITE(Suite)                                                                                         \
    [[maybe_unused]] const bool has##Suite =                                                                           \
        tracemend::suites().emplace(#Suite, []() -> QObject* { return new Suite; }).second;
