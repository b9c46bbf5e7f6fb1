#pragma once

#include "core/repair/Repair.h"

namespace tracemend {

enum class ProblemKind : std::uint8_t {
    ForkedWriters,
    DuplicateId,
    Cycle,
    Deadlock,
    DanglingDependency,
    DifferentRuns,
    WindowMismatch,
    DamagedJson,
    TruncatedFile,
    MissingParent,
    UnlinkedKernel,
    MissingLaunch,
    NoValidTimestamp,
    ClockSkew,
    UnmatchedHostOp,
    UnmatchedEvent,
    MissingMetadata,
    MissingDeviceWork,
    UnreadEvents,
    MissingTrace,
    SeveralProcesses,
    LostCommunication,
    IncompleteCommunication,
    PossibleCommunication,
    RankMismatch,
    ConflictingRepair,
    ReplayMismatch,
    UnexplainedWait,
    SimulatorMismatch,
    UncertainHardware,
    ConfigurationMismatch,
    SkippedRepair,
};

/// An error blocks the export; a warning does not.
enum class Severity : std::uint8_t { Error, Warning };

struct CatalogueEntry {
    std::string_view name;   ///< Part of the report's contract.
    Severity severity;       ///< Its usual one.
    std::string_view advice; ///< How to record better next time.
};

CatalogueEntry catalogue(ProblemKind kind);

struct Location {
    std::string file;
    std::uint64_t offset = 0;
    std::string note;
};

struct Suggestion {
    std::string text;       ///< "drop them"
    Repairs repairs;        ///< Empty where only a better recording, or the user's own judgement, can help.
    bool automatic = false; ///< Whether `--fix auto` applies it. It does not merely silence a warning.
};

/// All the records or nodes that share one fault and one cause.
struct Problem {
    ProblemKind kind = ProblemKind::Cycle;
    Severity severity = Severity::Warning;
    std::size_t count = 0;
    std::string title; ///< What is wrong, in one line.
    std::string cause;
    Suggestion suggestion;
    std::string_view advice; ///< The catalogue's, unless the cause calls for another.
    int rank = 0;            ///< Whose ops these are.
    std::vector<OpIndex> ops;
    std::vector<Location> locations;
    std::vector<std::pair<int, OpIndex>> acrossRanks; ///< For a deadlock: the rank and the op of each step of its loop.
    std::vector<Index> cycles;                        ///< Into the model's.

    Problem() = default;
    Problem(ProblemKind of, std::size_t affected, std::string what, std::string why);

    std::string_view kindName() const { return catalogue(kind).name; }
    /// The same for one problem on several ranks, whatever their counts.
    std::string likeness() const;
    /// The title, the cause and the suggestion.
    std::string message() const;
};

using Problems = std::vector<Problem>;

/// The repair that settles this warning, and no other of its kind.
Repair makeAcceptance(const Problem& problem);
bool isAccepted(const Problem& problem, const std::vector<action::Accept>& accepted);

const char* describe(Severity severity);
bool anyError(const Problems& problems);
/// Errors first, and root causes before what follows from them.
void sortProblems(Problems& problems);

} // namespace tracemend
