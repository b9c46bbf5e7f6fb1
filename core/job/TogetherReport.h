#pragma once

#include "core/base/JsonFwd.h"
#include "core/job/Job.h"

namespace tracemend {

/// The report's `together`. Null if the ranks could not be run.
Json togetherJson(const Together& together);
/// The same in a few lines; empty for one rank.
std::string togetherText(const Together& together);

/// What the `collectives` command prints.
Json collectivesJson(const Verdict& verdict);
std::string collectivesText(const Verdict& verdict);
/// "all-reduce"; "send" stands for a send with its receive.
const Comm& leadingComm(const World& world, const MeasuredMeeting& measured);

} // namespace tracemend
