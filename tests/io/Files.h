#pragma once

#include "core/job/Analysis.h"
#include "core/sample/SyntheticRun.h"

#include <QStringList>
#include <QTemporaryDir>

/// What the tests of reading and writing share: synthetic traces as text, and ways to open them.
namespace tracemend::test {

/// Two threads, two streams and a collective in each step.
SyntheticRun trainingRun(int steps, SyntheticRun::Options options = {.worldSize = 2, .syncEvents = true});
void addStep(SyntheticRun& run, int step);
/// A host trace in the layout of schema 1.0.1.
Json flattened(Json host);

/// The text of a trace, and where each record lies in it.
struct TraceText {
    std::string bytes;
    std::vector<RecordRef> records;
};
/// An `indent` of -1 minifies.
TraceText layOut(const Json& trace, int indent);

/// Replaces the first `from`; throws if there is none.
std::string replaced(std::string text, std::string_view from, std::string_view to);
std::string replacedAll(std::string text, std::string_view from, std::string_view to);
/// One gzip member.
std::string gzipped(std::string_view bytes);
std::string contentOf(const Path& path);

class Folder {
public:
    Path path() const { return m_folder.path().toStdString(); }
    Path put(const Path& name, std::string_view bytes) const;
    void putPair(const Json& host, const Json& device) const;
    /// All that it holds, hidden files too, sorted.
    QStringList entries() const;

private:
    QTemporaryDir m_folder;
};

/// The first rank of the inputs.
AnalysisPtr openTrace(const std::vector<Path>& inputs);
QStringList problemKinds(const Analysis& analysis);
/// Throws if there is no such problem.
const Problem& problemOf(const Analysis& analysis, ProblemKind kind);
/// Throws if there is no such op.
const Op& opNamed(const Trace& trace, std::string_view name);

struct Outcome {
    int status = 0;
    std::string out;
    std::string err;
};
Outcome runCli(std::vector<std::string> arguments);

} // namespace tracemend::test

/// Like QVERIFY(contains(text, part)), but shows the text.
#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const std::string whole_(text);                                                                                \
        QVERIFY2(tracemend::contains(whole_, part), whole_.c_str());                                                   \
    } while (false)
