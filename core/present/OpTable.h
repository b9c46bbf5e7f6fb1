#pragma once

#include "core/base/OutputFile.h"
#include "core/present/RankScene.h"

#include <array>

namespace tracemend {

enum class OpColumn : std::uint8_t { Name, Id, Track, Start, Duration, Iteration, Export };
inline constexpr std::array<const char*, 7> opColumnNames = {"Name",     "Id",        "Track", "Start",
                                                             "Duration", "Iteration", "Export"};

using OpList = std::shared_ptr<const std::vector<OpIndex>>;

enum class OpFilter : std::uint8_t { All, Operators, DeviceOps, Communication, WithProblems };

struct OpQuery {
    std::string text;               ///< Part of a name in any case, or an id or a correlation.
    OpList among;                   ///< Null for all ops.
    std::optional<OpColumn> sortBy; ///< With none, host ops come as they started, and then device ops.
    bool descending = false;
    OpFilter filter = OpFilter::All;
};

std::vector<OpIndex> searchOps(const RankScene& scene, const OpQuery& query, const Progress& progress);

/// The runtime calls that a search finds. There are none without a text, or with a filter.
std::vector<CallIndex> searchCalls(const RankScene& scene, const OpQuery& query);

std::string cellText(const RankScene& scene, CallIndex call, OpColumn column);
/// Times count from the start of the timeline. With `exact` they are bare microseconds.
std::string cellText(const RankScene& scene, OpIndex op, OpColumn column, bool exact = false);

/// No cell can be taken for a formula by a spreadsheet.
void writeCsv(const RankScene& scene, std::span<const OpIndex> ops, OutputFile& file, const Progress& progress);

/// How many ops and calls of a trace have each name. It is small, so it is kept for a search of the ranks that are not
/// in memory.
using NameCounts = std::vector<std::pair<std::string, Index>>;
NameCounts countNames(const Trace& trace);
Index countMatches(const NameCounts& counts, std::string_view text);

/// The ops on some tracks that overlap a time range.
std::vector<OpIndex> opsInArea(const RankScene& scene, std::span<const TrackIndex> tracks, Nanos begin, Nanos end);

} // namespace tracemend
