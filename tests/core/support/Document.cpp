#include "tests/core/support/Document.h"

#include "core/export/EtWriter.h"
#include "core/graph/GraphFaults.h"
#include "core/import/read/LoadTrace.h"

namespace tracemend::test {

Document::Document(const Strings& files)
{
    std::vector<Path> paths;
    for (const std::string& content : files)
        paths.emplace_back(m_folder.write(std::string("trace-") + static_cast<char>('a' + paths.size()), content));
    adopt(analyse(loadTrace(findInputs(paths).ranks.at(0), m_progress), {}, nullptr, m_progress));
}

void Document::adopt(const AnalysisPtr& analysis)
{
    m_analysis = withReplay(analysis, m_progress);
    if (const Strings faults = findGraphFaults(model()); !faults.empty())
        throw std::logic_error(jsonText(faults) + " under " + savedRepairs());
}

OpIndex Document::find(std::string_view name, int nth) const
{
    for (OpIndex index{0}; index < trace().ops.size(); ++index) {
        if (model().state.name(index) == name && nth-- == 0)
            return index;
    }
    throw std::runtime_error("the trace has too few ops named " + std::string(name));
}

std::string Document::parentOf(std::string_view name, int nth) const
{
    const OpIndex parent = op(name, nth).parent;
    return parent == none ? std::string() : model().state.name(parent);
}

Strings Document::problems() const
{
    Strings list;
    for (const Problem& problem : summary().problems)
        list.push_back(std::string(problem.kindName()) + ' ' + std::to_string(problem.count));
    return list;
}

void Document::apply(Repair repair)
{
    m_repairs.push_back(std::move(repair));
    adopt(analyse(model().trace, m_repairs, m_analysis, m_progress));
}

void Document::undo()
{
    m_repairs.pop_back();
    adopt(analyse(model().trace, m_repairs, m_analysis, m_progress));
}

void Document::fix()
{
    adopt(fixAutomatically(m_analysis, m_repairs, m_progress));
}

std::string Document::exportedBytes() const
{
    if (anyError(summary().problems))
        throw std::runtime_error("errors block the export: " + jsonText(problems()));
    const Scratch scratch;
    OutputFile file(scratch / "out.et");
    Progress progress;
    writeEt(plainExport(model(), progress), file, progress);
    file.commit();
    return readFile(file.target());
}

std::string Document::savedRepairs() const
{
    return RepairsFile{{{trace().rank, identitiesOf(trace())}}, m_repairs}.text();
}

} // namespace tracemend::test
