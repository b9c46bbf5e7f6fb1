#pragma once

#include "core/present/Document.h"
#include "core/present/OtherRun.h"

namespace tracemend {

struct PredictedStep {
    Nanos time = 0;
    std::optional<int> bindingHost; ///< The rank whose host needs all of that time, if there is one.
};

/// A change of speed that can be tried.
struct WhatIf {
    std::string title;
    action::Scale scale;
    std::optional<PredictedStep> step; ///< Once it is known.
};

/// The host, compute and communication twice as fast, as far as the job has them, and the straggler as quick as the
/// others.
std::vector<WhatIf> listWhatIfs(const JobDiagnostics& diagnostics);

/// "120 ops in ranks 0-7": what a scale changes in the ranks that are in memory.
std::string countScaled(const Document& document, const action::Scale& scale, const Progress& progress);

struct Prediction {
    std::optional<PredictedStep> step; ///< Nothing if the ranks cannot be run together.
    OtherRun run;
};

/// Runs all ranks with one more scale. The run has those of `shownRanks`, each on its own clock, with its exported ops
/// at the times that the scheduler gives them.
Prediction predict(const Document& document, const action::Scale& scale, const std::vector<int>& shownRanks,
                   Progress& progress);

} // namespace tracemend
