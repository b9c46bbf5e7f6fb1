#pragma once

#include "core/base/Index.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>

namespace tracemend {

/// A time or a duration. Timestamps outgrow a double, so they are integers from the parser to the export.
using Nanos = std::int64_t;

inline constexpr std::uint64_t noId = std::numeric_limits<std::uint64_t>::max();

inline constexpr Nanos microsecond = 1'000;
inline constexpr Nanos millisecond = 1'000'000;
inline constexpr Nanos second = 1'000'000'000;

/// Times lie within these bounds, so that the sum or difference of any two fits in Nanos.
inline constexpr Nanos maxTime = 4'000'000'000 * second;
inline constexpr Nanos maxDuration = 1'000'000 * second;
inline constexpr Nanos noTime = -maxTime - 1;

/// A sum that stops at maxTime.
constexpr Nanos addTime(Nanos time, Nanos length)
{
    return std::clamp(time + length, -maxTime, maxTime);
}

/// How many values an enumeration has, from a function that gives null for any other number.
template <typename Enumeration, typename NameOf>
consteval std::size_t countValues(NameOf nameOf)
{
    std::size_t count = 0;
    while (nameOf(static_cast<Enumeration>(count)) != nullptr)
        ++count;
    return count;
}

/// Where a record lies in its (decompressed) file.
class RecordRef {
public:
    static constexpr unsigned sizeBits = 24;
    static constexpr std::uint64_t maxSize = (std::uint64_t{1} << sizeBits) - 1;
    static constexpr std::uint64_t maxOffset = (std::uint64_t{1} << (64 - sizeBits)) - 1;

    constexpr RecordRef() = default;
    constexpr RecordRef(std::uint64_t offset, std::uint64_t size) : m_bits(offset << sizeBits | size) {}

    constexpr std::uint64_t offset() const { return m_bits >> sizeBits; }
    constexpr std::size_t size() const { return m_bits & maxSize; }
    constexpr explicit operator bool() const { return size() != 0; }
    constexpr bool operator==(const RecordRef&) const = default;

private:
    std::uint64_t m_bits = 0;
};

/// An input that cannot be used, an output that cannot be written, or a wrong call. The text names the cause.
class Failure : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

inline double inMicros(Nanos time)
{
    return static_cast<double>(time) / microsecond;
}

/// Of a duration that is not negative.
constexpr std::int64_t nearestMicros(Nanos duration)
{
    return (duration + microsecond / 2) / microsecond;
}

/// A duration times a factor that is not negative.
inline Nanos scaled(Nanos duration, double factor)
{
    return std::llround(std::min(static_cast<double>(duration) * factor, static_cast<double>(maxDuration)));
}

} // namespace tracemend
