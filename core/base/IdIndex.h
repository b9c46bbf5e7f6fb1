#pragma once

#include "core/base/Progress.h"
#include "core/base/Types.h"

#include <span>
#include <vector>

namespace tracemend {

/// The rows of a table, sorted by an id that may repeat. Ids in traces come from counters, so a bucket sort builds
/// this in O(n) and a lookup takes O(1); any other ids cost O(n log n) and O(log n).
template <typename Row = Index>
class IdIndex {
public:
    IdIndex() = default;
    /// `ids[row]` is the id of each row. Rows with noId are left out.
    explicit IdIndex(const std::vector<std::uint64_t>& ids, const Progress& progress);

    template <typename IdOf>
    static IdIndex of(Index rows, IdOf idOf, const Progress& progress)
    {
        std::vector<std::uint64_t> ids(rows);
        for (Row row{0}; row < rows; ++row) {
            progress.check();
            ids[row] = idOf(row);
        }
        return IdIndex(ids, progress);
    }

    /// The rows with this id, ascending.
    std::span<const Row> find(std::uint64_t id) const;
    /// All rows, by id and then by row.
    const std::vector<Row>& rows() const { return m_rows; }

    /// Calls `visit(id, rows)` for each id, ascending.
    template <typename Visit>
    void forEachId(Visit visit) const
    {
        for (std::size_t first = 0, last = 0; first < m_ids.size(); first = last) {
            while (last < m_ids.size() && m_ids[last] == m_ids[first])
                ++last;
            visit(m_ids[first], std::span(m_rows).subspan(first, last - first));
        }
    }

private:
    std::vector<std::uint64_t> m_ids;
    std::vector<Row> m_rows;
    std::vector<Index> m_bucketStarts;
    std::uint64_t m_lowest = noId;
    unsigned m_shift = 0;
};

} // namespace tracemend
