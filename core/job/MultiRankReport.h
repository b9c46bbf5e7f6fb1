#pragma once

#include "core/base/JsonFwd.h"
#include "core/job/Job.h"

namespace tracemend {

/// The report's `together`. Null if the ranks could not be run.
Json multiRankJson(const MultiRankReplay& multiRank);
/// The same in a few lines; empty for one rank.
std::string multiRankText(const MultiRankReplay& multiRank);

/// What the `collectives` command prints.
Json collectivesJson(const JobDiagnostics& diagnostics);
std::string collectivesText(const JobDiagnostics& diagnostics);
/// "all-reduce"; "send" stands for a send with its receive.
const Comm& leadingComm(const World& world, const MeasuredCollective& measured);

} // namespace tracemend
