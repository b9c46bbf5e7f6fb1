#include "core/base/IdIndex.h"

#include <numeric>

namespace tracemend {

template <typename Row>
IdIndex<Row>::IdIndex(const std::vector<std::uint64_t>& ids, const Progress& progress)
{
    std::uint64_t highest = 0;
    std::size_t count = 0;
    for (const std::uint64_t id : ids) {
        if (id != noId) {
            m_lowest = std::min(m_lowest, id);
            highest = std::max(highest, id);
            ++count;
        }
    }
    if (count == 0)
        return;
    while ((highest - m_lowest) >> m_shift > count)
        ++m_shift;

    const auto bucketOf = [this](std::uint64_t id) { return (id - m_lowest) >> m_shift; };
    progress.check();
    m_bucketStarts.assign(bucketOf(highest) + 2, 0);
    for (const std::uint64_t id : ids) {
        if (id != noId)
            ++m_bucketStarts[bucketOf(id)];
    }
    std::partial_sum(m_bucketStarts.begin(), m_bucketStarts.end(), m_bucketStarts.begin());
    m_rows.resize(count);
    for (auto row = static_cast<Index>(ids.size()); row-- > 0;) {
        progress.check();
        if (ids[row] != noId)
            m_rows[--m_bucketStarts[bucketOf(ids[row])]] = Row(row);
    }

    const auto before = [&ids](Index a, Index b) { return ids[a] != ids[b] ? ids[a] < ids[b] : a < b; };
    for (std::size_t bucket = 0; bucket + 1 < m_bucketStarts.size(); ++bucket) {
        if (m_bucketStarts[bucket + 1] - m_bucketStarts[bucket] > 1)
            std::sort(m_rows.begin() + m_bucketStarts[bucket], m_rows.begin() + m_bucketStarts[bucket + 1], before);
    }
    progress.check();
    m_ids.reserve(count);
    for (const Index row : m_rows)
        m_ids.push_back(ids[row]);
}

template <typename Row>
std::span<const Row> IdIndex<Row>::find(std::uint64_t id) const
{
    if (m_ids.empty() || id < m_lowest || id > m_ids.back())
        return {};
    const std::uint64_t bucket = (id - m_lowest) >> m_shift;
    const auto [first, last] =
        std::equal_range(m_ids.begin() + m_bucketStarts[bucket], m_ids.begin() + m_bucketStarts[bucket + 1], id);
    return {m_rows.data() + (first - m_ids.begin()), static_cast<std::size_t>(last - first)};
}

template class IdIndex<Index>;
template class IdIndex<OpIndex>;
template class IdIndex<CallIndex>;

} // namespace tracemend
