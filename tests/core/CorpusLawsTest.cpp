#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Laws.h"

using namespace tracemend;
using namespace tracemend::test;

/// The laws of trimming and of partial reading, on other people's traces.
class CorpusLawsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { requireCorpus(); }

    void aTrimAndAPartExportAsTheWholeDoes_data()
    {
        QTest::addColumn<bool>("isReadInPart");
        for (const char* name :
             {"dlrm-8-ranks", "megatron-tp2", "linear-one-of-40", "device-only/vllm-piecewise.json.gz"})
            QTest::newRow(name) << false;
        for (const char* name : {"resnet-two-runs", "torchrec-4-ranks/even", "device-only/resnet-nanoseconds.json.gz",
                                 "device-only/host-runs-ahead.json.gz", "device-only/nanogpt-compiled.json.gz"})
            QTest::newRow(name) << true;
    }

    void aTrimAndAPartExportAsTheWholeDoes()
    {
        QFETCH(const bool, isReadInPart);
        const std::string capture = corpus(std::string("public/") + QTest::currentDataTag());
        COMPARE(compareWithTrimmed(capture), "");
        int partial = 0;
        COMPARE(compareWithPartial(capture, partial), "");
        COMPARE(partial > 0, isReadInPart);
    }
};

TRACEMEND_SUITE(CorpusLawsTest)
#include "CorpusLawsTest.moc"
