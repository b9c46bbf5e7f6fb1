#include "core/import/link/SequenceAlignment.h"

#include <optional>
#include <unordered_map>

namespace tracemend {
namespace {

constexpr std::size_t runLength = 4;
constexpr std::size_t nearReach = 24;

class Aligner {
public:
    Aligner(std::span<const Index> left, std::span<const Index> right, const std::function<bool(Index, Index)>& match)
        : m_left(left), m_right(right), m_match(match)
    {
    }

    void run()
    {
        std::size_t l = 0;
        std::size_t r = 0;
        while (l < m_left.size() && r < m_right.size()) {
            if (equal(l, r) && m_match(static_cast<Index>(l), static_cast<Index>(r))) {
                ++l;
                ++r;
                continue;
            }
            const auto [nextLeft, nextRight] = resume(l, r);
            alignBlock(l, nextLeft, r, nextRight);
            l = nextLeft;
            r = nextRight;
        }
    }

private:
    using RecordOffset = std::pair<std::size_t, std::size_t>;

    bool equal(std::size_t l, std::size_t r) const { return m_left[l] == m_right[r] || m_right[r] == none; }

    /// A shorter run will do where it reaches the end of both.
    bool runAgrees(std::size_t l, std::size_t r) const
    {
        for (std::size_t step = 0; step < runLength; ++step) {
            if (l + step >= m_left.size() || r + step >= m_right.size())
                return step > 0 && l + step == m_left.size() && r + step == m_right.size();
            if (!equal(l + step, r + step))
                return false;
        }
        return true;
    }

    static std::uint64_t runHash(std::span<const Index> tokens, std::size_t at)
    {
        std::uint64_t hash = 0;
        for (std::size_t step = 0; step < runLength; ++step)
            hash = (hash + tokens[at + step] + 1) * 0x9E3779B97F4A7C15;
        return hash;
    }

    std::optional<RecordOffset> resumeWithin(std::size_t l, std::size_t r, std::size_t reach) const
    {
        std::unordered_map<std::uint64_t, std::size_t> firstAt;
        for (std::size_t at = r; at < r + reach && at + runLength <= m_right.size(); ++at)
            firstAt.try_emplace(runHash(m_right, at), at);
        std::optional<RecordOffset> best;
        for (std::size_t at = l; at < l + reach && at + runLength <= m_left.size(); ++at) {
            const auto found = firstAt.find(runHash(m_left, at));
            if (found != firstAt.end() && at + found->second > l + r && runAgrees(at, found->second) &&
                (!best || at + found->second < best->first + best->second))
                best = RecordOffset(at, found->second);
        }
        return best;
    }

    /// The reach doubles, so the cost of a search is in proportion to what it skips.
    RecordOffset resume(std::size_t l, std::size_t r) const
    {
        for (std::size_t distance = 1; distance <= nearReach; ++distance) {
            for (std::size_t skipped = 0; skipped <= distance; ++skipped) {
                if (runAgrees(l + skipped, r + distance - skipped))
                    return {l + skipped, r + distance - skipped};
            }
        }
        for (std::size_t reach = 2 * nearReach;; reach *= 2) {
            if (const auto place = resumeWithin(l, r, reach))
                return *place;
            if (l + reach >= m_left.size() && r + reach >= m_right.size())
                return {m_left.size(), m_right.size()};
        }
    }

    /// The longest common subsequence of the start of a block that the runs skipped.
    void alignBlock(std::size_t l, std::size_t leftEnd, std::size_t r, std::size_t rightEnd)
    {
        constexpr std::size_t most = 2 * nearReach;
        const std::size_t rows = std::min(leftEnd - l, most);
        const std::size_t columns = std::min(rightEnd - r, most);
        if (rows == 0 || columns == 0 || std::min(leftEnd - l, rightEnd - r) > most)
            return;
        std::uint8_t common[most + 1][most + 1] = {};
        for (std::size_t i = rows; i-- > 0;) {
            for (std::size_t j = columns; j-- > 0;)
                common[i][j] =
                    equal(l + i, r + j) ? common[i + 1][j + 1] + 1 : std::max(common[i + 1][j], common[i][j + 1]);
        }
        for (std::size_t i = 0, j = 0; i < rows && j < columns;) {
            if (equal(l + i, r + j) && m_match(static_cast<Index>(l + i), static_cast<Index>(r + j))) {
                ++i;
                ++j;
            } else {
                ++(common[i + 1][j] >= common[i][j + 1] ? i : j);
            }
        }
    }

    std::span<const Index> m_left;
    std::span<const Index> m_right;
    const std::function<bool(Index, Index)>& m_match;
};

} // namespace

std::vector<Pairing> consistentAnchors(const std::vector<Pairing>& anchors)
{
    std::vector<Index> tails;
    std::vector<Index> before(anchors.size());
    for (Index at = 0; at < anchors.size(); ++at) {
        const auto lower = [&](Index tail) { return anchors[tail].right < anchors[at].right; };
        const auto place =
            tails.empty() || lower(tails.back()) ? tails.end() : std::ranges::partition_point(tails, lower);
        before[at] = place == tails.begin() ? none : *(place - 1);
        if (place == tails.end())
            tails.push_back(at);
        else
            *place = at;
    }
    std::vector<Pairing> result(tails.size());
    for (Index at = tails.empty() ? none : tails.back(), slot = static_cast<Index>(tails.size()); at != none;
         at = before[at])
        result[--slot] = anchors[at];
    return result;
}

void alignSequences(std::span<const Index> left, std::span<const Index> right,
                    const std::function<bool(Index, Index)>& match)
{
    Aligner(left, right, match).run();
}

} // namespace tracemend
