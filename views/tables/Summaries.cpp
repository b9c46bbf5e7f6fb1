#include "views/tables/Summaries.h"

#include "core/base/Format.h"
#include "core/job/FigureTexts.h"
#include "views/common/Look.h"
#include "views/common/Tables.h"

#include <QBoxLayout>
#include <QLabel>
#include <QTreeView>

namespace tracemend {
namespace {

QString time(Nanos duration)
{
    return look::text(durationText(duration));
}

QString summaryText(const Workspace& workspace)
{
    const RankSummary& rank = *workspace.scene()->analysis->summary;
    QStringList lines{
        QObject::tr("Operators: %1. Device ops: %2.")
            .arg(look::text(countsText(rank.counts.operators)), look::text(countsText(rank.counts.deviceOps)))};
    if (rank.counts.communication.read > 0)
        lines << QObject::tr("Communication: %1.").arg(look::text(countsText(rank.counts.communication)));
    if (rank.replayed)
        lines << QObject::tr("Critical path (C): host %1, compute %2, communication %3, gaps %4.")
                         .arg(time(rank.path.host), time(rank.path.compute), time(rank.path.communication),
                              time(rank.path.gaps)) +
                     ' ' + look::sentence(knownText(rank.path)) + ". " + look::sentence(waitsText(rank.waits)) + '.';
    else
        lines << QObject::tr("The replay is still to run.");
    std::vector<std::string> notes = rank.notes;
    for (const Document::Rank& other : workspace.document()->ranks) {
        if (!other.failure.empty())
            notes.push_back("Rank " + std::to_string(other.input->rank) + " cannot be checked: " + other.failure);
    }
    notes.insert(notes.end(), workspace.document()->inputs->notes.begin(), workspace.document()->inputs->notes.end());
    constexpr std::size_t mostNotes = 3;
    for (std::size_t at = 0; at < std::min(notes.size(), mostNotes); ++at)
        lines << look::text(notes[at]);
    if (notes.size() > mostNotes)
        lines << QObject::tr("The command tracemend-cli check lists %1 more notes.").arg(notes.size() - mostNotes);
    return lines.join('\n');
}

} // namespace

QWidget* makeSummaryPanel(Workspace& workspace)
{
    auto* panel = new QWidget;
    auto* model = new PagedModel({"", QObject::tr("Measured"), QObject::tr("Replayed"), QObject::tr("Difference"),
                                  QObject::tr("Compute"), QObject::tr("Communication"), QObject::tr("Exposed")},
                                 panel);
    QLabel* counts = look::plainLabel();
    counts->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* layout = new QVBoxLayout(panel);
    layout->setContentsMargins(6, 4, 6, 4);
    layout->addWidget(counts);
    layout->addWidget(makeSortedTable(model, "summary"), 1);
    QObject::connect(&workspace, &Workspace::changed, panel, [&workspace, model, counts] {
        if (!workspace.scene())
            return;
        counts->setText(summaryText(workspace));
        std::vector<std::pair<QString, Timing>> rows;
        const JobDiagnostics& diagnostics = workspace.document()->diagnostics;
        const bool hasMultiRank = diagnostics.multiRank.ran && diagnostics.ranks.size() > 1 &&
                                  diagnostics.ranks.size() == workspace.document()->ranks.size();
        if (hasMultiRank)
            rows.emplace_back(QObject::tr("All ranks together"), diagnostics.multiRank.timing);
        for (const auto& rank : diagnostics.ranks) {
            if (!rank->replayed)
                continue;
            rows.emplace_back(QObject::tr("Rank %1").arg(rank->rank), rank->timing);
            for (std::size_t at = 0; at < rank->iterations.size() && rank->rank == workspace.rank(); ++at) {
                if (rank->iterations[at].kept)
                    rows.emplace_back(QObject::tr("    iteration %1").arg(at), rank->iterations[at].timing);
            }
        }
        model->setTable(rows.size(), [rows](std::size_t row) {
            const auto& [name, timing] = rows[row];
            const bool differs = std::abs(timing.error()) >= 0.0005;
            return std::vector{TableCell{name},
                               TableCell::time(timing.measured),
                               TableCell::time(timing.replayed),
                               TableCell::share(differs ? timing.error() : 0),
                               TableCell::time(timing.compute),
                               TableCell::time(timing.communication),
                               TableCell::time(timing.exposedCommunication)};
        });
    });
    return panel;
}

} // namespace tracemend
