#pragma once

#include "core/base/Json.h"

#include <QTest>

template <typename Kind>
struct nlohmann::adl_serializer<tracemend::TypedIndex<Kind>> {
    static void to_json(tracemend::Json& json, tracemend::TypedIndex<Kind> index) { json = index.value(); }
};

namespace tracemend::test {

inline bool compare(const Json& actual, const Json& expected, const char* expression, const char* file, int line)
{
    const bool same = actual == expected;
    const std::string detail = same ? "" : "it is " + jsonText(actual) + ", and not " + jsonText(expected);
    return QTest::qVerify(same, expression, detail.c_str(), file, line);
}

inline bool isNear(const Json& actual, double expected, double share, const char* expression, const char* file,
                   int line)
{
    const bool near = actual.is_number() && std::abs(actual.get<double>() - expected) <= share * expected;
    const std::string detail = "it is " + jsonText(actual) + ", and not about " + jsonText(expected);
    return QTest::qVerify(near, expression, detail.c_str(), file, line);
}

} // namespace tracemend::test

/// QCOMPARE for whatever converts to JSON: numbers of any width, strings and containers, all printed on a failure.
#define COMPARE(actual, ...)                                                                                           \
    do {                                                                                                               \
        if (!tracemend::test::compare(actual, __VA_ARGS__, #actual, __FILE__, __LINE__))                               \
            return;                                                                                                    \
    } while (false)

/// Passes if a number is within a share of the expected one.
#define VERIFY_NEAR(actual, expected, share)                                                                           \
    do {                                                                                                               \
        if (!tracemend::test::isNear(actual, expected, share, #actual, __FILE__, __LINE__))                            \
            return;                                                                                                    \
    } while (false)

/// Shows the whole text where the part is not in it.
#define VERIFY_CONTAINS(text, part) QVERIFY2(tracemend::contains(text, part), std::string(text).c_str())
