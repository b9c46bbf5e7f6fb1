#pragma once

#include "core/diagnose/Problem.h"
#include "core/graph/Model.h"

namespace tracemend {

/// What the checks share: the model, one pass's sorting of its ops, and the problems so far.
struct Diagnosis {
    explicit Diagnosis(const Model& of);

    const Model& model;
    const Trace& trace;
    const Column<Op>& ops;
    Problems problems;

    /// Ops that no repair has dropped.
    std::vector<OpIndex> foreign, placeholders, unmatched, unrecorded, badTime, noArgs, outsideHost;
    std::vector<OpIndex> unlinked, looselyLinked, earlyStarts;
    Index outsideEvents = 0;
    Index outsideDeviceOps = 0;
    Index hostOps = 0;
    Index linkedHostOps = 0;
    Index linkedAnnotations = 0;
    Index deviceOps = 0;
    Index linkedDeviceOps = 0;

    /// Adds a problem about these ops, located by the first of them.
    Problem& add(ProblemKind kind, std::vector<OpIndex> affected, std::string title, std::string cause);
    /// For a warning that no edit can cure: the user can only agree to what was done about it.
    void suggestAccepting(Problem& problem, std::string text) const;
    void suggest(Problem& problem, std::string text, Repair repair) const;
    Location locate(OpIndex op) const;
    Location locateEvent(RecordRef event, std::string note) const;
};

/// Damage, truncation and forked writers.
void checkFiles(Diagnosis& diagnosis);
/// The links between the two traces, and the times.
void checkLinks(Diagnosis& diagnosis);
/// Cycles, dangling edges, communication and the replay.
void checkGraph(Diagnosis& diagnosis);
/// Repairs that could not be applied, or that contradict the trace.
void checkRepairs(Diagnosis& diagnosis);

/// "it" or "them"
const char* pronoun(std::size_t count);
/// "1 kernel has", "2 kernels have"
std::string countedHave(std::size_t count, std::string_view noun);

} // namespace tracemend
