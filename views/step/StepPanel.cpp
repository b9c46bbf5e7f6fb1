#include "views/step/StepPanel.h"
#include "core/job/FigureTexts.h"
#include "core/present/RelatedOps.h"
#include "views/step/StepChart.h"
#include <QBoxLayout>
#include <QLabel>
#include <QScrollArea>

namespace tracemend {
namespace {

QString verdictOf(const Document& document)
{
    const JobDiagnostics& diagnostics = document.diagnostics;
    if (document.anyStale())
        return QObject::tr("The verdict follows once each rank has been replayed.");
    if (diagnostics.stepAnalysis.ranks.empty())
        return QObject::tr("There is no step time: no kept iteration is open and has times, or a rank has a cycle.");
    return look::text(stepText(diagnostics.steps) + ' ' + diagnostics.stepAnalysis.verdict);
}

} // namespace

QWidget* makeStepPanel(Workspace& workspace)
{
    QLabel* verdict = look::plainLabel({}, true);
    verdict->setObjectName("verdict");
    verdict->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* chart = new StepChart;
    chart->setObjectName("stepChart");
    chart->setCursor(Qt::PointingHandCursor);
    auto* scroll = new QScrollArea;
    scroll->setFrameShape(QFrame::NoFrame);
    scroll->setWidgetResizable(true);
    scroll->setWidget(chart);
    scroll->setMinimumHeight(30);
    auto* legend = new Legend;

    auto* panel = new QWidget;
    auto* layout = new QVBoxLayout(panel);
    layout->setContentsMargins(6, 4, 6, 2);
    layout->setSpacing(3);
    layout->addWidget(verdict);
    layout->addWidget(scroll, 1);
    layout->addWidget(legend);

    QObject::connect(&workspace, &Workspace::changed, panel, [&workspace, verdict, chart, legend] {
        if (!workspace.scene())
            return;
        const Document& document = *workspace.document();
        std::vector<StepChart::Bar> bars;
        for (const StepParts& rank :
             document.anyStale() ? std::vector<StepParts>() : document.diagnostics.stepAnalysis.ranks)
            bars.push_back({QObject::tr("Rank %1").arg(rank.rank), rank});
        verdict->setText(verdictOf(document));
        chart->setBars(std::move(bars));
        legend->setSwatches(chart->swatches());
    });
    QObject::connect(chart, &StepChart::partClicked, panel, [&workspace, chart](std::size_t bar, StepPart part) {
        const int rank = chart->bars()[bar].parts.rank;
        workspace.selection().selectInRank(rank, opsOfPart(workspace.document()->diagnostics, rank, part), true);
    });
    return panel;
}

} // namespace tracemend
