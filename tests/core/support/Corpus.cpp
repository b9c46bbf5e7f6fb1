#include "tests/core/support/Corpus.h"

#include "tests/Spawn.h"

#include <QByteArrayList>
#include <QDir>
#include <QTest>

namespace tracemend::test {

std::string corpus(const std::string& path)
{
    const std::string own = TRACEMEND_TESTS "/data/" + path;
    return std::filesystem::exists(own) ? own : TRACEMEND_CORPUS "/traces/" + path;
}

void requireCorpus()
{
    if (std::filesystem::exists(corpus("public")))
        return;
    QVERIFY2(qEnvironmentVariable("TRACEMEND_REQUIRE_CORPUS") != "1", "there is no corpus at " TRACEMEND_CORPUS);
    QSKIP("there is no corpus at " TRACEMEND_CORPUS);
}

void addRowForEachCapture()
{
    QTest::addColumn<int>("unused");
    for (const QString kind : {"cases", "recorded", "parallel"}) {
        for (const QString& name :
             QDir(corpus(kind.toStdString()).c_str()).entryList(QDir::Dirs | QDir::NoDotAndDotDot)) {
            if (name != "cycle") // linked JSON, which is no trace
                QTest::newRow(qPrintable(kind + '/' + name)) << 0;
        }
    }
}

Outcome runProgram(const char* program, Strings arguments)
{
    const Scratch scratch;
    arguments.insert(arguments.begin(), program);
    const int status = spawnAndWait(arguments, scratch / "out", scratch / "err");
    return {status, readFile(scratch / "out"), readFile(scratch / "err")};
}

Json checkEt(Strings arguments)
{
    arguments.insert(arguments.begin(), {"-B", TRACEMEND_TESTS "/tools/check_et.py"});
    const Outcome outcome = runProgram("python3", arguments);
    if (outcome.status != 0)
        throw std::runtime_error("check_et.py failed: " + outcome.out + outcome.err);
    Json figures = Json::array();
    for (const QByteArray& line : QByteArray::fromStdString(outcome.out).trimmed().split('\n'))
        figures.push_back(parseJson(line.toStdString()));
    return figures;
}

Json exportAndCheck(Strings arguments, const std::string& device)
{
    const Scratch scratch;
    arguments.insert(arguments.begin(), {"export", "--json", "-o", scratch / "out.et"});
    Json result = runCli(arguments).json().at("ranks").at(0);
    result.update(checkEt({scratch / "out.et", "--device", device}).at(0));
    return result;
}

Json checkPair(const std::string& folder, Strings options)
{
    options.push_back(corpus(folder));
    return exportAndCheck(options, corpus(folder + "/device.json.gz"));
}

Json rankReport(const std::string& path, Strings options)
{
    options.push_back(corpus(path));
    return check(options).at("ranks").at(0);
}

Strings kindsOf(const Json& report)
{
    Strings kinds;
    for (const Json& problem : report.at("problems"))
        kinds.push_back(textOf(problem["kind"]));
    std::ranges::sort(kinds);
    return kinds;
}

} // namespace tracemend::test
