#include "views/tables/CollectivesPanel.h"

#include "core/base/Format.h"
#include "core/job/MultiRankReport.h"
#include "core/present/Description.h"
#include "core/present/RelatedOps.h"
#include "views/common/Look.h"
#include "views/common/PagedModel.h"
#include "views/workspace/Workspace.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QTreeView>

#include <cmath>

namespace tracemend {
namespace {

constexpr int movingColumn = 3;
constexpr int heatColumn = 5;

QString cellOf(const JobDiagnostics& diagnostics, const MeasuredCollective& transfer, int column)
{
    const Comm& comm = leadingComm(diagnostics.world, transfer);
    const auto bytes = static_cast<double>(comm.bytes);
    if (column == 0)
        return look::text(describe(comm.type) + (comm.bytes < 0 ? "" : ", " + rateText(bytes, "B")) +
                          (comm.group.empty() ? "" : ", group " + shortened(comm.group, 12)));
    const bool needsOtherRanks = column < movingColumn && transfer.waits.size() < 2;
    if (transfer.start == noTime || needsOtherRanks)
        return {};
    const std::string rate = comm.bytes > 0 && transfer.transfer > 0
                                 ? rateText(bytes / static_cast<double>(transfer.transfer) * second, "B/s")
                                 : "";
    const std::string cells[] = {std::to_string(rankOf(diagnostics, transfer, transfer.last)),
                                 durationText(std::ranges::max(transfer.waits)), durationText(transfer.transfer), rate,
                                 ""};
    return look::text(cells[column - 1]);
}

QString tipOf(const JobDiagnostics& diagnostics, const MeasuredCollective& transfer)
{
    constexpr Index mostLines = 32;
    std::string tip = leadingComm(diagnostics.world, transfer).summary();
    for (Index participant = 0; participant < std::min<std::size_t>(transfer.waits.size(), mostLines); ++participant)
        tip += "\nrank " + std::to_string(rankOf(diagnostics, transfer, participant)) +
               (participant == transfer.last ? " came last" : " waited " + durationText(transfer.waits[participant]));
    return look::plainTip(look::text(tip));
}

/// A cell for each rank: the redder, the longer it waited. The rank that came last is blue.
class HeatMap : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void setDocument(DocumentPtr document)
    {
        m_document = std::move(document);
        m_longestWait = 1;
        for (const MeasuredCollective& transfer : m_document->diagnostics.multiRank.collectives)
            m_longestWait = std::max(m_longestWait, std::ranges::max(transfer.waits));
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        const JobDiagnostics& diagnostics = m_document->diagnostics;
        const MeasuredCollective& transfer = diagnostics.multiRank.collectives[static_cast<std::size_t>(index.row())];
        const double width = std::min(40.0, option.rect.width() / static_cast<double>(diagnostics.world.ranks.size()));
        painter->save();
        for (Index participant = 0; participant < transfer.waits.size() && transfer.start != noTime; ++participant) {
            const QRectF cell(option.rect.left() + transfer.collective.participants[participant].rank * width,
                              option.rect.top() + 1, width > 4 ? width - 1 : width, option.rect.height() - 2);
            const double heat =
                std::sqrt(static_cast<double>(transfer.waits[participant]) / static_cast<double>(m_longestWait));
            const bool isLast = participant == transfer.last && transfer.waits.size() > 1;
            painter->fillRect(
                cell, isLast ? look::accent()
                             : look::mix(look::tone(option.palette, 0.06), look::markColour(Mark::Error), heat));
            const QString rank = QString::number(rankOf(diagnostics, transfer, participant));
            painter->setPen(isLast ? QColor(Qt::white) : look::tone(option.palette, 0.85));
            if (option.fontMetrics.horizontalAdvance(rank) + 2 < width)
                painter->drawText(cell, Qt::AlignCenter, rank);
        }
        painter->restore();
    }

private:
    DocumentPtr m_document;
    Nanos m_longestWait = 1;
};

QString headingOf(const Document& document)
{
    const JobDiagnostics& diagnostics = document.diagnostics;
    if (diagnostics.ranks.size() < document.ranks.size() || diagnostics.multiRank.ranks.empty())
        return document.anyStale() ? QObject::tr("The ranks are matched once each has been replayed.")
                                   : QObject::tr("Transfers cannot be matched while a rank has a cycle or no ops.");
    if (diagnostics.multiRank.collectives.empty())
        return QObject::tr("No communication could be matched.");
    if (diagnostics.multiRank.ranks.size() < 2)
        return QObject::tr("Open the traces of the other ranks too, to see who waited for whom.");
    if (!diagnostics.multiRank.ran)
        return QObject::tr("The ranks deadlock, so they cannot be run together.");
    return look::text(multiRankText(diagnostics.multiRank)).trimmed();
}

} // namespace

QWidget* makeCollectivesPanel(Workspace& workspace)
{
    auto* panel = new QWidget;
    auto* model =
        new PagedModel({QObject::tr("Transfer"), QObject::tr("Last"), QObject::tr("Waiting"), QObject::tr("Moving"),
                        QObject::tr("Bandwidth"), QObject::tr("Ranks: red waited, blue last")},
                       panel);
    QTreeView* view = makeTable(model, "collectives", heatColumn);
    auto* heat = new HeatMap(view);
    view->setItemDelegateForColumn(heatColumn, heat);
    QLabel* heading = look::plainLabel();
    heading->setObjectName("together");
    heading->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* layout = new QVBoxLayout(panel);
    layout->setContentsMargins(6, 4, 6, 4);
    layout->addWidget(heading);
    layout->addWidget(view, 1);

    QObject::connect(&workspace, &Workspace::changed, panel, [&workspace, model, view, heat, heading] {
        if (!workspace.scene())
            return;
        const QString whole = headingOf(*workspace.document());
        heading->setText(whole.section('\n', 0, 0));
        heading->setToolTip(look::plainTip(whole));
        heat->setDocument(workspace.document());
        const int current = view->currentIndex().row();
        const int scrolled = view->verticalScrollBar()->value();
        model->setRows(workspace.document()->diagnostics.multiRank.collectives.size(),
                       [document = workspace.document()](std::size_t row, int column, int role) {
                           const MeasuredCollective& transfer = document->diagnostics.multiRank.collectives[row];
                           if (role == Qt::ToolTipRole)
                               return QVariant(tipOf(document->diagnostics, transfer));
                           return role == Qt::DisplayRole ? QVariant(cellOf(document->diagnostics, transfer, column))
                                                          : QVariant();
                       });
        if (current >= 0) {
            const QSignalBlocker notByTheUser(view->selectionModel());
            view->setCurrentIndex(model->reach(static_cast<std::size_t>(current)));
        }
        view->verticalScrollBar()->setValue(scrolled);
    });
    const auto show = [&workspace](const QModelIndex& index) {
        workspace.showTransfer(
            workspace.document()->diagnostics.multiRank.collectives[static_cast<std::size_t>(index.row())]);
    };
    QObject::connect(view->selectionModel(), &QItemSelectionModel::selectionChanged, panel,
                     [show](const QItemSelection& chosen) {
                         if (!chosen.isEmpty())
                             show(chosen.front().topLeft());
                     });
    QObject::connect(view, &QTreeView::clicked, panel, show);
    QObject::connect(view, &QTreeView::activated, panel, show);
    return panel;
}

} // namespace tracemend
