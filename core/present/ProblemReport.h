#pragma once

#include "core/base/OutputFile.h"
#include "core/job/Analysis.h"

namespace tracemend {

/// A problem and the dumps of all its ops, as text for a bug report. It comes in parts, since a million dumps would
/// not fit in memory.
class ProblemReport {
public:
    struct Part {
        std::size_t number = 0;
        std::string text; ///< With a heading, so that it can stand alone.
    };

    ProblemReport(AnalysisPtr analysis, Problem problem, std::size_t dumpsInPart = 2000);

    const Problem& problem() const { return m_problem; }
    std::size_t partCount() const;
    Part part(std::size_t number, const Progress& progress) const;
    /// The next part after that one to hold some text in any case, going round to that one itself.
    std::optional<Part> find(std::string_view text, std::size_t after, const Progress& progress) const;
    /// All the parts as one text.
    void write(OutputFile& file, const Progress& progress) const;

private:
    std::string heading() const;
    std::string findings(std::size_t part) const;
    std::string dumps(std::size_t part, const Progress& progress) const;
    std::size_t findingCount() const;

    AnalysisPtr m_analysis;
    Problem m_problem;
    std::size_t m_dumpsInPart;
};

} // namespace tracemend
