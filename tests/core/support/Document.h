#pragma once

#include "core/job/Analysis.h"
#include "core/sample/SyntheticRun.h"
#include "tests/core/support/Cli.h"

namespace tracemend::test {

/// One rank in files of its own, loaded, with a list of repairs that changes as it does in the window.
class Document {
public:
    /// The content of each file.
    explicit Document(const Strings& files);
    explicit Document(const Json& trace) : Document(Strings{jsonText(trace)}) {}
    Document(const Json& host, const Json& device) : Document(Strings{jsonText(host), jsonText(device)}) {}
    explicit Document(const SyntheticRun& run) : Document(run.hostTrace(), run.deviceTrace()) {}

    std::string folder() const { return m_folder.path(); }
    const Trace& trace() const { return *model().trace; }
    const Model& model() const { return *m_analysis->model; }
    const Replay& replay() const { return *m_analysis->replay; }
    const RankSummary& summary() const { return *m_analysis->summary; }
    const Repairs& repairs() const { return m_repairs; }

    /// The nth op with a name, in the order of the files. Throws if there is none.
    OpIndex find(std::string_view name, int nth = 0) const;
    const Op& op(std::string_view name, int nth = 0) const { return model().state.ops[find(name, nth)]; }
    /// The name of an op's launcher or caller, or nothing.
    std::string parentOf(std::string_view name, int nth = 0) const;
    /// "unlinked-kernel 64" for each problem.
    Strings problems() const;

    /// Each analyses again, from the analysis before.
    void apply(Repair repair);
    void undo();
    void fix();

    std::string exportedBytes() const;
    Et exported() const { return Et::parse(exportedBytes()); }
    std::string savedRepairs() const;

private:
    /// Replays an analysis, and throws if its graph breaks an invariant.
    void adopt(const AnalysisPtr& analysis);

    Scratch m_folder;
    Progress m_progress;
    Repairs m_repairs;
    AnalysisPtr m_analysis;
};

} // namespace tracemend::test
