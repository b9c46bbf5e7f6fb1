#include "app/cli/Commands.h"
#include "core/import/files/EtStream.h"
#include "core/import/read/EtMessages.h"
#include "core/job/FigureTexts.h"
#include "core/sample/SyntheticRun.h"
#include "tests/Suites.h"
#include "tests/views/Driver.h"
#include "tests/views/WindowSuite.h"
#include "views/dag/DagView.h"
#include "views/dialogs/ReportDialog.h"
#include "views/iterations/IterationStrip.h"

#include <QCheckBox>
#include <QClipboard>
#include <QLabel>
#include <QPlainTextEdit>
#include <QSpinBox>

#include <sstream>

using namespace tracemend;

namespace {

std::vector<Json> readNodes(const QString& path)
{
    const Source source(look::pathOf(path));
    EtStream stream(source);
    std::vector<Json> nodes;
    for (stream.next(); stream.next();)
        nodes.push_back(etNodeJson(source.read(stream.record().offset(), stream.record().size())));
    return nodes;
}

std::ptrdiff_t countNamed(const std::vector<Json>& nodes, const char* name)
{
    return std::ranges::count_if(nodes, [name](const Json& node) { return node["name"] == name; });
}

} // namespace

/// From opening the traces to the files that the window writes.
class WindowTest : public WindowSuite {
    Q_OBJECT

private Q_SLOTS:
    void unlinkedKernelIsRepairedTrimmedAndExported()
    {
        Driver user;
        watchModels(user);
        user.click("sampleButton");
        QCOMPARE(user.workspace().problems().size(), 3U);

        user.clickRow("problems", user.problemRow("dropped the launch"));
        const OpIndex kernel = user.workspace().selection().current();
        QCOMPARE(user.scene().model().state.name(kernel), "elementwise_kernel<relu>");
        QVERIFY(user.find<QLabel>("lookups")->text().contains("no runtime or driver call"));
        QVERIFY(
            user.timeline().viewport()->rect().contains(user.timeline().tracks().rectOf(0, kernel).center().toPoint()));
        QVERIFY(user.find<DagCanvas>("dag")->subgraph().find(kernel) != none);
        QVERIFY(!user.find<DagCanvas>("dag")->usedFallback());
        user.click("copyDump");
        QVERIFY(QApplication::clipboard()->text().contains("\"failed_lookups\""));

        user.click("takeCandidate"); // the sample lost the launch of the fifth relu
        QCOMPARE(user.scene().op(kernel).parent, user.op("aten::relu", 4));
        user.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(user.scene().op(kernel).parent, none);
        user.press(Qt::Key_Y, Qt::ControlModifier);
        QCOMPARE(user.scene().op(kernel).parent, user.op("aten::relu", 4));
        for (std::size_t left = 3; left > 0; --left) {
            QCOMPARE(user.workspace().problems().size(), left);
            user.clickRow("problems", 0);
            user.click("applySuggestion");
        }
        QVERIFY(user.workspace().problems().empty());

        auto* strip = user.find<IterationStrip>("iterations");
        QTest::mouseClick(strip, Qt::LeftButton, {}, strip->cellRect(1).center().toPoint());
        user.click("keepChosen");
        QVERIFY(user.find<QLabel>("trimState")->text().startsWith("1 of 5 kept"));
        exportTo(user, path("out"));
        for (const char* name : {"out.0.et", "out.1.et"}) {
            const std::vector<Json> nodes = readNodes(path(name));
            QCOMPARE(countNamed(nodes, "ProfilerStep#2"), 1);
            QCOMPARE(countNamed(nodes, "ProfilerStep#3"), 0);
            QCOMPARE(countNamed(nodes, "elementwise_kernel<relu>"), 3);
        }

        // The command that the dialog gives writes the same bytes.
        const QByteArray exported = contentOf("out.0.et");
        QVERIFY(QFile::remove(path("out.0.et")));
        std::vector<std::string> arguments;
        for (const QString& word : user.find<QLineEdit>("command")->text().split(' ').mid(1))
            arguments.push_back(word.toStdString());
        std::ostringstream output;
        Progress progress;
        cli::Console console{output, output, progress};
        QCOMPARE(cli::run(arguments, console), 0);
        QCOMPARE(contentOf("out.0.et"), exported);
    }

    void cycleIsShownBlocksTheExportAndIsCut()
    {
        Driver user;
        watchModels(user);
        user.click("cycleSampleButton");
        user.click("exportButton");
        QVERIFY(!user.find<QAbstractButton>("exportNow")->isEnabled());
        QCOMPARE(timingText(user.scene().analysis->replay->whole), "not replayed, since the graph has a cycle");
        user.clickRow("exportProblems", 0);
        QCOMPARE(user.workspace().selection().problem()->kind, ProblemKind::Cycle);

        const Subgraph& loop = user.find<DagCanvas>("dag")->subgraph();
        const auto cut = std::ranges::find(loop.arrows, true, &Subgraph::Arrow::suggestedCut);
        QVERIFY(cut != loop.arrows.end());
        QCOMPARE(cut->label, "cut: thread hand-off, stored");
        QCOMPARE(loop.boxes[cut->from].title, "aten::threshold_backward");
        QCOMPARE(loop.boxes[cut->to].title, "aten::relu");
        QCOMPARE(user.scene().marks[loop.boxes[cut->to].op], Mark::InCycle);
        user.click("dumps");
        user.click("copyAll");
        QCOMPARE(static_cast<std::size_t>(QApplication::clipboard()->text().count("\nrf_id: ")),
                 user.workspace().selection().problem()->count);
        user.find<QAbstractButton>("copyAll")->window()->close();

        user.press(Qt::Key_Return, Qt::ControlModifier);
        QVERIFY(user.workspace().problems().empty());
        exportTo(user, path("cut.et"));
        const std::vector<Json> nodes = readNodes(path("cut.et"));
        QCOMPARE(countNamed(nodes, "aten::relu"), 9);
        for (const Json& node : nodes)
            QVERIFY(std::ranges::all_of(node["data_deps"], [&](const Json& id) { return id < node["id"]; }));
    }

    void aLongReportIsSearchedAndSavedWhole()
    {
        Driver user;
        user.click("cycleSampleButton");
        const Problem& cycle = *user.workspace().problems().front();
        const auto count = static_cast<int>(cycle.ops.size());
        auto* dialog = new ReportDialog({user.scene().analysis, cycle, 3}, {}, &user.window);
        dialog->show();
        Driver::settle();
        const auto* text = user.find<QPlainTextEdit>("text");
        const auto* part = user.find<QSpinBox>("part");
        QCOMPARE(text->toPlainText().count("\nrf_id: "), 3);
        QCOMPARE(part->maximum(), (count + 2) / 3);

        const auto search = [&](const QString& wanted) {
            user.find<QLineEdit>("findText")->setText(wanted);
            QTest::keyClick(user.find<QLineEdit>("findText"), Qt::Key_Return);
            Driver::settle();
            return text->textCursor().selectedText();
        };
        const QString last = QString("--- %1 of %1").arg(count);
        QCOMPARE(search(last.toUpper()), last);
        QCOMPARE(part->value(), part->maximum());
        QCOMPARE(search("nowhere to be seen"), "");
        QCOMPARE(search("--- 4 of"), "--- 4 of");
        QCOMPARE(part->value(), 2);

        dialog->save(path("report.txt"));
        Driver::settle();
        const QByteArray saved = contentOf("report.txt");
        QCOMPARE(saved.count("\nrf_id: "), count);
        QCOMPARE(saved.count("\n  "), std::ssize(user.scene().model().cycles[0].shortestLoop));
    }

    void windowWorksWhenTheLayoutProcessIsKilled()
    {
        writeFile(look::pathOf(path("dies")), "#!/bin/sh\nkill -9 $$\n");
        QFile::setPermissions(path("dies"), QFile::ReadOwner | QFile::ExeOwner);
        qputenv("TRACEMEND_LAYOUT_HELPER", path("dies").toUtf8());
        Driver user;
        user.click("sampleButton");
        user.clickOp(user.op("forward", 1));
        auto* dag = user.find<DagCanvas>("dag");
        QVERIFY(dag->usedFallback());
        QVERIFY(dag->rect().contains(dag->rectOf(dag->subgraph().find(user.op("forward", 1))).center().toPoint()));
        for (const char* name : {"graph.svg", "graph.dot"}) {
            dag->save(path(name));
            QVERIFY(contentOf(name).contains("forward"));
        }
    }

    void traceTextStaysText()
    {
        SyntheticRun().op("=1+1").op("<b>bold</b>").write(look::pathOf(path("odd")));
        Driver user;
        user.open(path("odd"));
        QVERIFY(look::opTip(user.scene(), user.op("<b>bold</b>")).contains("&lt;b&gt;bold"));
        OutputFile csv(look::pathOf(path("ops.csv")));
        writeCsv(user.scene(), std::vector{user.op("=1+1")}, csv, Progress());
        csv.commit();
        QVERIFY(contentOf("ops.csv").contains("\r\n\"'=1+1\","));
    }

    void ambiguousFilesAreSettledInADialog()
    {
        const std::string device = jsonText(SyntheticRun().op("aten::mm").deviceTrace());
        writeFile(look::pathOf(path("two/a.json")), device);
        writeFile(look::pathOf(path("two/b.json")), device);
        Driver user;
        user.open(path("two"));
        auto* dialog = user.window.findChild<QDialog*>();
        QVERIFY(dialog && !user.workspace().scene());
        QTest::mouseClick(dialog->findChild<QCheckBox*>(), Qt::LeftButton, {}, {8, 8});
        QTest::keyClick(dialog, Qt::Key_Return);
        Driver::settle();
        QVERIFY(user.workspace().scene());
        QCOMPARE(user.scene().analysis->summary->inputs[0].name, "b.json");
    }
};

TRACEMEND_SUITE(WindowTest)

#include "WindowTest.moc"
