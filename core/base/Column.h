#pragma once

#include "core/base/Types.h"

#include <memory>
#include <vector>

namespace tracemend {

/// How many turns of a loop ahead to prefetch.
inline constexpr std::size_t lookAhead = 32;

/// A table that grows without moving, and whose copies share every page that they have not edited. That keeps a
/// load's peak at its final size, and makes a repaired table an overlay on the one that was read.
template <typename T, typename Key = Index>
class Column {
public:
    Column() = default;
    Column(const Column& other) : m_pages(other.m_pages), m_owned(other.m_pages.size(), 0), m_size(other.m_size) {}
    Column(Column&&) noexcept = default;
    Column& operator=(Column other) noexcept
    {
        m_pages.swap(other.m_pages);
        m_owned.swap(other.m_owned);
        m_size = other.m_size;
        return *this;
    }
    ~Column() = default;

    Key size() const { return Key(m_size); }
    bool empty() const { return m_size == 0; }
    const T& operator[](Key index) const { return m_pages[index >> pageBits][index & pageMask]; }
    /// An index of another table is refused, although it reads as a number.
    template <typename Kind>
    const T& operator[](TypedIndex<Kind>) const = delete;

    /// Asks for a row that will be read soon, in a loop that jumps about too much for the processor to guess.
    void prefetch(Key index) const
    {
        if (index < m_size)
            __builtin_prefetch(&(*this)[index]);
    }

    /// A table must not be edited once it has been copied; the copy may be.
    T& edit(Key index)
    {
        const Index page = index >> pageBits;
        if (!m_owned[page]) {
            Page copy(new T[pageSize]);
            std::copy_n(m_pages[page].get(), pageSize, copy.get());
            m_pages[page] = std::move(copy);
            m_owned[page] = 1;
        }
        return m_pages[page][index & pageMask];
    }

    Key append(const T& value)
    {
        if (m_size == maxSize)
            throw Failure("the trace has more than 2 billion records, which is the limit");
        if ((m_size & pageMask) == 0) {
            m_pages.emplace_back(new T[pageSize]);
            m_owned.push_back(1);
        }
        edit(size()) = value;
        return Key(m_size++);
    }

    /// Drops the rows from `end` on.
    void truncate(Key end)
    {
        m_size = end;
        m_pages.resize((m_size + pageMask) >> pageBits);
        m_owned.resize(m_pages.size());
    }

    /// Whether `matters(index)` holds for a row that differs in another copy of the table. O(the pages that either has
    /// edited).
    template <typename Matters>
    bool anyDifference(const Column& other, Matters matters) const
    {
        for (Index first = 0; first < m_size; first += pageSize) {
            if (m_pages[first >> pageBits] == other.m_pages[first >> pageBits])
                continue;
            for (Key index{first}; index < std::min(first + pageSize, m_size); ++index) {
                if ((*this)[index] != other[index] && matters(index))
                    return true;
            }
        }
        return false;
    }

    template <typename Visit>
    void forEachDifference(const Column& other, Visit visit) const
    {
        anyDifference(other, [&](Key index) {
            visit(index);
            return false;
        });
    }

    /// Frees the page that ends just before `index`, for a table that is consumed from its start.
    void releaseBefore(Index index)
    {
        if (index != 0 && (index & pageMask) == 0)
            m_pages[(index >> pageBits) - 1].reset();
    }

private:
    using Page = std::shared_ptr<T[]>;
    static constexpr Index pageBits = 11;
    static constexpr Index pageSize = Index{1} << pageBits;
    static constexpr Index pageMask = pageSize - 1;
    static constexpr Index maxSize = Index{1} << 31;

    std::vector<Page> m_pages;
    std::vector<std::uint8_t> m_owned;
    Index m_size = 0;
};

} // namespace tracemend
