#pragma once

#include "core/job/Job.h"
#include "core/replay/OperatorTimes.h"

namespace tracemend {

/// The mean step of a job's kept iterations, as the mean of its ranks.
struct StepProfile {
    Nanos step = 0;
    StepParts parts;
    bool knowsWaiting = false; ///< Without the other ranks, it is part of the transfers.
    TimesByName operators;
    std::vector<std::string> errors; ///< The kinds of those that remain.
};

/// Runs the job, whose options must name no output. Throws Failure, also if it has no step with a time.
StepProfile profileStep(const Inputs& inputs, RepairsFile repairs, JobOptions options, Progress& progress);

/// Two steps side by side.
struct Comparison {
    struct Row {
        std::string name;
        std::array<OwnTime, 2> times;

        /// The larger of its two changes, with its sign.
        Nanos change() const;
    };

    std::array<StepProfile, 2> sides;
    std::vector<Row> operators; ///< The largest change first.
};

Comparison compare(StepProfile first, StepProfile other);
Json comparisonJson(const Comparison& comparison);
std::string comparisonText(const Comparison& comparison, std::size_t mostRows);

} // namespace tracemend
