#include "core/import/index/TextSearch.h"
#include "core/import/read/LoadTrace.h"
#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Exports.h"
#include "tests/core/support/Laws.h"
#include "tests/core/support/RandomRepairs.h"

#include <fmt/format.h>

using namespace tracemend;
using namespace tracemend::test;

/// Reading some iterations of a large capture gives what reading all of it gives.
class PartialReadingTest : public QObject {
    Q_OBJECT

private slots:
    void aPartExportsAsTheWholeDoes_data() { addRowForEachCapture(); }

    void aPartExportsAsTheWholeDoes()
    {
        int partial = 0;
        COMPARE(compareWithPartial(corpus(QTest::currentDataTag()), partial), "");
        const QStringList sound{"recorded/clean", "recorded/gloo-2-ranks", "recorded/256-iterations", "parallel/fsdp"};
        QVERIFY(partial > 0 || !sound.contains(QTest::currentDataTag()));
    }

    void thatHoldsUnderRepairsThatWereMadeOnTheWhole()
    {
        int partial = 0;
        for (int seed = 0; seed < std::max(30, qEnvironmentVariableIntValue("TRACEMEND_SEEDS")); ++seed) {
            const SyntheticRun run = simpleRun(8);
            Document document(seed % 2 == 0 ? Strings{jsonText(run.deviceTrace())}
                                            : Strings{jsonText(run.hostTrace()), jsonText(run.deviceTrace())});
            Dice dice(seed);
            if (const Repair repair = randomRepair(document, dice); !repair.as<action::SetTrim>())
                document.apply(repair);
            const Scratch saved;
            const std::string difference = compareWithPartial(
                document.folder(), partial, {"--repairs", saved.write("repairs.json", document.savedRepairs())});
            QVERIFY2(difference.empty(),
                     fmt::format("{}: {} under {}", seed, difference, document.savedRepairs()).c_str());
        }
        QVERIFY(partial > 100);
    }

    void theIndexFindsEachStringWhereverItLies()
    {
        const std::vector<std::string_view> beginnings{"aaa", "bbb", "ccc", "ddd", "eee", "fff", "ggg", "hhh", "iii"};
        std::string text;
        std::vector<std::uint32_t> quotes;
        for (std::size_t at = 0; at < 500; ++at) {
            text.append(at % 70, ' ');
            quotes.push_back(static_cast<std::uint32_t>(text.size()));
            text += '"';
            text += beginnings[at % beginnings.size()];
        }
        const std::string padded = text + "\"aaa" + std::string(67, ' ');
        std::vector<std::uint32_t> storage;
        const auto found = StringFinder(beginnings).find({padded.data(), text.size()}, storage);
        COMPARE(std::vector(found.begin(), found.end()), quotes);
    }

    void onlyTheNeededRecordsAreRead()
    {
        const PartialReading anySize;
        const Scratch folder;
        simpleRun(100).write(folder.path());
        Progress progress;
        const auto trace =
            loadPart(findInputs(std::vector<Path>{folder.path()}).ranks[0], {"", std::pair(50, 50)}, nullptr, progress);
        COMPARE(trace->launches.size(), 3 * 3);
        QVERIFY(trace->hostFile->report.records < 100);
        COMPARE(trace->excerpt->marks.size(), 100);

        for (const Index end : {0, 99}) {
            const auto atEnd = loadPart(findInputs(std::vector<Path>{folder.path()}).ranks[0],
                                        {"", std::pair(end, end)}, nullptr, progress);
            QVERIFY(atEnd->deviceFiles[0].report.records <= 2 * trace->deviceFiles[0].report.records);
        }
    }

    void theReportSaysWhatWasRead()
    {
        const PartialReading anySize;
        const Scratch folder;
        const SyntheticRun run = simpleRun(20);
        Json device = run.deviceTrace();
        loseLaunch(device, recordNamed(device, "relu", 3));
        folder.write("host.json", jsonText(run.hostTrace()));
        folder.write("device.json", jsonText(device));
        const Scratch out;
        const Strings command{"export", folder.path(), "-o", out / "run", "--iterations"};
        const auto textFor = [&](Strings more) {
            more.insert(more.begin(), command.begin(), command.end());
            return runCli(more).out;
        };
        VERIFY_CONTAINS(textFor({"10"}), "No problems in iteration 10.");
        VERIFY_CONTAINS(textFor({"4"}), "No problems in iteration 4."); // the fault lies in its margin
        QVERIFY(!contains(textFor({"3"}), "No problems"));
        QVERIFY(!contains(textFor({"10", "--whole"}), "No problems"));
    }

    void aTrimOfAPartIsThatOfTheWhole()
    {
        const PartialReading anySize;
        COMPARE(compareWithTrimmed(corpus("recorded/256-iterations")), "");
    }
};

TRACEMEND_SUITE(PartialReadingTest)
#include "PartialReadingTest.moc"
