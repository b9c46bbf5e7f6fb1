#pragma once

#include "core/diagnose/OpCategories.h"
#include "core/diagnose/Problem.h"
#include "core/graph/Model.h"
#include "core/replay/Replay.h"

namespace tracemend {

/// What the checks share: the model, the categories of its ops, and the problems so far.
struct Diagnosis : OpCategories {
    Diagnosis(const Model& of, OpCategories categories);

    const Model& model;
    const Trace& trace;
    const OpRows& ops;
    Problems problems;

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
/// Cycles and dangling edges.
void checkGraph(Diagnosis& diagnosis);
/// Communication that is lost or incomplete.
void checkCommunication(Diagnosis& diagnosis);
/// Whether the replay takes the time that was measured.
void checkReplay(Diagnosis& diagnosis, const Replay& replay);
/// Whether much of the critical path is a device that idles for no known reason.
void checkUnexplainedWaits(Diagnosis& diagnosis, const Replay& replay);
/// Repairs that could not be applied, or that contradict the trace.
void checkRepairs(Diagnosis& diagnosis);

/// "it" or "them"
const char* pronoun(std::size_t count);
/// "1 kernel has", "2 kernels have"
std::string countedHave(std::size_t count, std::string_view noun);

} // namespace tracemend
