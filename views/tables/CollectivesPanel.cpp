#include "views/tables/CollectivesPanel.h"

#include "core/job/TogetherReport.h"
#include "views/common/Look.h"
#include "views/common/PagedModel.h"

#include <QLabel>
#include <QTreeView>
#include <QVBoxLayout>

namespace tracemend {
namespace {

/// A meeting, and the current rank's place among its parties.
struct Attendance {
    Index meeting = 0;
    Index party = 0;
};

std::vector<Attendance> attendancesOf(const Verdict& verdict, int rank)
{
    std::vector<Attendance> rows;
    for (Index meeting = 0; meeting < verdict.together.meetings.size(); ++meeting) {
        const std::vector<Meeting::Party>& parties = verdict.together.meetings[meeting].meeting.parties;
        for (Index party = 0; party < parties.size(); ++party) {
            if (verdict.world.ranks[parties[party].rank].rank == rank)
                rows.push_back({meeting, party});
        }
    }
    return rows;
}

QString cellOf(const Verdict& verdict, Attendance row, int column)
{
    const MeasuredMeeting& measured = verdict.together.meetings[row.meeting];
    const Comm& comm = commOf(verdict.world, measured.meeting.parties[row.party]);
    if (column > 1 && measured.start == noTime)
        return {};
    const std::string cells[] = {comm.summary(), shortened(comm.group, 12),
                                 std::to_string(verdict.world.ranks[measured.meeting.parties[measured.last].rank].rank),
                                 durationText(measured.waits[row.party]), durationText(measured.transfer)};
    return look::text(cells[column]);
}

QString headingOf(const Document& document)
{
    const Verdict& verdict = document.verdict;
    if (verdict.ranks.size() < document.ranks.size() || verdict.together.ranks.empty())
        return QObject::tr("The ranks are matched once each has been replayed.");
    if (verdict.together.meetings.empty())
        return QObject::tr("No communication could be matched.");
    if (verdict.together.ranks.size() < 2)
        return QObject::tr("Open the traces of the other ranks too, to see who waited for whom.");
    if (!verdict.together.ran)
        return QObject::tr("The ranks deadlock, so they cannot be run together.");
    return look::text(togetherText(verdict.together)).trimmed();
}

} // namespace

QWidget* makeCollectivesPanel(Workspace& workspace)
{
    auto* panel = new QWidget;
    auto* model = new PagedModel({QObject::tr("On this rank"), QObject::tr("Group"), QObject::tr("Last rank"),
                                  QObject::tr("Waited"), QObject::tr("Transfer")},
                                 panel);
    QTreeView* view = makeTable(model, "collectives");
    QLabel* heading = look::plainLabel();
    heading->setObjectName("together");
    heading->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* layout = new QVBoxLayout(panel);
    layout->setContentsMargins(6, 4, 6, 4);
    layout->addWidget(heading);
    layout->addWidget(view, 1);

    QObject::connect(&workspace, &Workspace::changed, panel, [&workspace, model, heading] {
        if (!workspace.scene())
            return;
        heading->setText(headingOf(*workspace.document()));
        const std::vector<Attendance> rows = attendancesOf(workspace.document()->verdict, workspace.rank());
        model->setRows(rows.size(), [rows, document = workspace.document()](std::size_t row, int column, int role) {
            const Verdict& verdict = document->verdict;
            if (role == Qt::UserRole)
                return QVariant(
                    commOf(verdict.world, verdict.together.meetings[rows[row].meeting].meeting.parties[rows[row].party])
                        .op.value());
            return role == Qt::DisplayRole ? QVariant(cellOf(verdict, rows[row], column)) : QVariant();
        });
    });
    const auto select = [&workspace](const QModelIndex& index) {
        workspace.selectInRank(workspace.rank(), OpIndex(index.data(Qt::UserRole).toUInt()));
    };
    QObject::connect(view, &QTreeView::clicked, panel, select);
    QObject::connect(view, &QTreeView::activated, panel, select);
    return panel;
}

} // namespace tracemend
