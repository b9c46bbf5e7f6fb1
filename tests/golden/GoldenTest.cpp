#include "tests/Suites.h"
#include "tests/golden/Describe.h"
#include "tests/golden/ScenarioTraces.h"

#include <QDir>
#include <QTemporaryDir>
#include <QTest>

using namespace tracemend::test;

namespace {

QString pathOf(const QString& name)
{
    return QStringLiteral(TRACEMEND_GOLDEN_CASES "/") + name;
}

/// A case is `NAME.scenario`, or a folder `NAME` of traces.
QStringList caseNames()
{
    QStringList names;
    const QDir cases(TRACEMEND_GOLDEN_CASES);
    for (const QFileInfo& entry :
         cases.entryInfoList({"*.scenario"}, QDir::Files | QDir::AllDirs | QDir::NoDotAndDotDot))
        names.append(entry.baseName());
    return names;
}

QString describeCase(const QString& name)
{
    if (QFileInfo(pathOf(name)).isDir())
        return QString::fromStdString(describeTraces(pathOf(name).toStdString()));
    const QTemporaryDir folder;
    writeTraces(readScenario(pathOf(name + ".scenario").toStdString()), folder.path().toStdString());
    return QString::fromStdString(describeTraces(folder.path().toStdString()));
}

/// Empty if the texts are the same.
QString firstDifference(const QString& actual, const QString& expected)
{
    if (actual == expected)
        return {};
    const QStringList actualLines = actual.split('\n');
    const QStringList expectedLines = expected.split('\n');
    const auto differing =
        std::mismatch(actualLines.begin(), actualLines.end(), expectedLines.begin(), expectedLines.end());
    const qsizetype line = differing.first - actualLines.begin();
    return QString("line %1 differs. Run ./dev golden, and read the whole change with git diff.\n"
                   "expected: %2\n  actual: %3")
        .arg(QString::number(line + 1), expectedLines.value(line), actualLines.value(line));
}

} // namespace

class GoldenTest : public QObject {
    Q_OBJECT

private slots:
    void matches_data();
    void matches();
    void everyExpectedTextHasItsCase();
};

void GoldenTest::matches_data()
{
    QTest::addColumn<QString>("name");
    const QStringList names = caseNames();
    QVERIFY(!names.isEmpty());
    for (const QString& name : names)
        QTest::newRow(qPrintable(name)) << name;
}

void GoldenTest::matches()
{
    QFETCH(QString, name);
    QString actual;
    try {
        actual = describeCase(name);
    } catch (const std::exception& error) {
        QFAIL(error.what());
    }

    QFile expected(pathOf(name + ".expected"));
    if (qEnvironmentVariable("TRACEMEND_REWRITE_GOLDEN") == "1") {
        QVERIFY(expected.open(QIODevice::WriteOnly));
        QVERIFY(expected.write(actual.toUtf8()) > 0);
        return;
    }
    QVERIFY2(expected.open(QIODevice::ReadOnly), "The case has no expected text. Run ./dev golden, and check it.");
    const QString difference = firstDifference(actual, QString::fromUtf8(expected.readAll()));
    QVERIFY2(difference.isEmpty(), qPrintable(difference));
}

void GoldenTest::everyExpectedTextHasItsCase()
{
    const QStringList names = caseNames();
    for (const QFileInfo& text : QDir(TRACEMEND_GOLDEN_CASES).entryInfoList({"*.expected"}, QDir::Files))
        QVERIFY2(names.contains(text.baseName()), qPrintable(text.fileName()));
}

TRACEMEND_SUITE(GoldenTest)
#include "GoldenTest.moc"
