#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

namespace tracemend {

/// A count, or a position in a list that has no index type of its own.
using Index = std::uint32_t;

/// The type of `none`, which stands for "no position" in every index type.
struct None {
    constexpr operator Index() const { return std::numeric_limits<Index>::max(); }
};
inline constexpr None none;

/// A position in one kind of table. It reads as a plain number, but only an explicit cast makes one from a number, and
/// it cannot be compared with or passed for an index of another kind.
template <typename Kind>
class TypedIndex {
public:
    constexpr TypedIndex() = default;
    constexpr TypedIndex(None) : m_value(none) {}
    template <std::integral Number>
    constexpr explicit TypedIndex(Number value) : m_value(static_cast<Index>(value))
    {
    }

    constexpr operator Index() const { return m_value; }
    constexpr Index value() const { return m_value; }

    constexpr TypedIndex operator+(std::integral auto rows) const { return TypedIndex(m_value + rows); }
    constexpr TypedIndex operator-(std::integral auto rows) const { return TypedIndex(m_value - rows); }
    constexpr TypedIndex& operator++() { return *this = *this + 1; }
    constexpr TypedIndex& operator--() { return *this = *this - 1; }

    friend constexpr bool operator==(TypedIndex, TypedIndex) = default;
    friend constexpr auto operator<=>(TypedIndex, TypedIndex) = default;

private:
    Index m_value = 0;
};

template <typename A, typename B>
bool operator==(TypedIndex<A>, TypedIndex<B>) = delete;
template <typename A, typename B>
std::strong_ordering operator<=>(TypedIndex<A>, TypedIndex<B>) = delete;

using OpIndex = TypedIndex<struct OpTag>;       ///< A host operator or a device op.
using CallIndex = TypedIndex<struct CallTag>;   ///< A runtime or driver call.
using TrackIndex = TypedIndex<struct TrackTag>; ///< A thread or a stream.
using NodeIndex = TypedIndex<struct NodeTag>;   ///< A node of the graph.
using NameId = TypedIndex<struct NameTag>;      ///< An interned name.

/// A vector that takes only one kind of index.
template <typename Key, typename Value>
class IndexedVector : public std::vector<Value> {
public:
    using std::vector<Value>::vector;

    decltype(auto) operator[](Key key) { return std::vector<Value>::operator[](key); }
    decltype(auto) operator[](Key key) const { return std::vector<Value>::operator[](key); }
    /// The index that the next element will have.
    Key nextIndex() const { return Key(this->size()); }
};

template <typename Value>
using ByOp = IndexedVector<OpIndex, Value>;
template <typename Value>
using ByTrack = IndexedVector<TrackIndex, Value>;
template <typename Value>
using ByNode = IndexedVector<NodeIndex, Value>;

} // namespace tracemend

template <typename Kind>
struct std::hash<tracemend::TypedIndex<Kind>> : std::hash<tracemend::Index> {
};
