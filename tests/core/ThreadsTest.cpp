#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Cli.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Runs.h"

using namespace tracemend;
using namespace tracemend::test;

/// Each stage that runs on several threads, with enough input that they share the work.
class ThreadsTest : public QObject {
    Q_OBJECT

private slots:
    void theNumberOfThreadsChangesNoByte_data()
    {
        QTest::addColumn<QString>("target");
        QTest::newRow("chakra") << "chakra";
        QTest::newRow("astra-sim") << "astra-sim";
    }

    void theNumberOfThreadsChangesNoByte()
    {
        QFETCH(const QString, target);
        const Scratch synthetic;
        simpleRun(300).write(synthetic.path());
        const Scratch stored;
        stored.write("run.0.et", exportOne({synthetic.path()}));
        for (const std::string& input : {synthetic.path(), stored.path(), corpus("parallel/fsdp")}) {
            const auto exported = [&](const char* threads) {
                return exportOne({input, "--rank", "0", "--target", target.toStdString(), "--threads", threads});
            };
            QVERIFY2(exported("4") == exported("1"), input.c_str());
        }
    }
};

TRACEMEND_SUITE(ThreadsTest)
#include "ThreadsTest.moc"
