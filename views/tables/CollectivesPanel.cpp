#include "views/tables/CollectivesPanel.h"
#include "core/base/Format.h"
#include "core/job/MultiRankReport.h"
#include "core/present/CollectiveTotals.h"
#include "core/present/Description.h"
#include "core/present/RelatedOps.h"
#include "views/common/Look.h"
#include "views/common/Tables.h"
#include <QBoxLayout>
#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <cmath>

namespace tracemend {
namespace {

constexpr int countColumn = 3;
constexpr int heatColumn = 8;

QString tipOf(const JobDiagnostics& diagnostics, const MeasuredCollective& transfer)
{
    constexpr Index mostLines = 32;
    std::string tip = leadingComm(diagnostics.world, transfer).summary();
    for (Index participant = 0; participant < std::min<std::size_t>(transfer.waits.size(), mostLines); ++participant)
        tip += "\nrank " + std::to_string(rankOf(diagnostics, transfer, participant)) +
               (participant == transfer.last ? " came last" : " waited " + durationText(transfer.waits[participant]));
    return look::text(tip);
}

std::vector<TableCell> cellsOf(const JobDiagnostics& diagnostics, const CollectiveTotal& total)
{
    const auto amount = [](double value, const char* unit) {
        return TableCell{value > 0 ? look::text(rateText(value, unit)) : QString(), value};
    };
    const QString tip =
        total.members.size() == 1 ? tipOf(diagnostics, diagnostics.multiRank.collectives[total.members[0]]) : QString();
    return {TableCell::name(describe(total.type)),
            TableCell::name(shortened(total.group, 16)),
            amount(total.bytes, "B"),
            TableCell::count(static_cast<double>(total.members.size())),
            {total.lastRank ? QString::number(*total.lastRank) : QString(), total.lastRank.value_or(-1)},
            TableCell::time(total.waiting),
            TableCell::time(total.moving),
            amount(total.bytesPerSecond.value_or(0), "B/s"),
            {{}, std::nullopt, tip}};
}

QString headingOf(const Document& document)
{
    const JobDiagnostics& diagnostics = document.diagnostics;
    if (diagnostics.ranks.size() < document.ranks.size() || diagnostics.multiRank.ranks.empty())
        return document.anyStale() ? QObject::tr("The ranks are matched once each has been replayed.")
                                   : QObject::tr("Transfers cannot be matched while a rank has a cycle or no ops.");
    if (diagnostics.multiRank.collectives.empty())
        return QObject::tr("No communication could be matched.");
    if (diagnostics.multiRank.ranks.size() < 2)
        return QObject::tr("Open the other ranks too, to see who waited for whom.");
    if (!diagnostics.multiRank.ran)
        return QObject::tr("The ranks deadlock, so they cannot be run together.");
    const std::vector<const RankReplay*> stragglers = diagnostics.multiRank.stragglers();
    if (stragglers.empty())
        return QObject::tr("No rank holds the others up for long.");
    return QObject::tr("Rank %1 was last at %2, and held the others up for %3.")
        .arg(stragglers[0]->rank)
        .arg(look::text(counted(stragglers[0]->timesLast, "transfer")),
             look::text(durationText(stragglers[0]->delayCaused)));
}

/// The rows of the table, with the document that they are of.
struct Listing {
    DocumentPtr document;
    std::vector<CollectiveTotal> rows;
    Nanos longestWait = 1;
};

/// A cell for each rank: the redder, the longer it waited. The rank that was waited for is blue.
class HeatMap : public QStyledItemDelegate {
public:
    HeatMap(const Listing& listing, QObject* parent) : QStyledItemDelegate(parent), m_listing(listing) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        const JobDiagnostics& diagnostics = m_listing.document->diagnostics;
        const CollectiveTotal& total =
            m_listing.rows[static_cast<const PagedModel*>(index.model())->sourceRow(index.row())];
        const double width = std::min(40.0, option.rect.width() / static_cast<double>(diagnostics.world.ranks.size()));
        painter->save();
        for (const auto& [place, waited] : total.waitingByRank) {
            const QRectF cell(option.rect.left() + place * width, option.rect.top() + 1, width > 4 ? width - 1 : width,
                              option.rect.height() - 2);
            const double heat = std::sqrt(static_cast<double>(waited) / static_cast<double>(m_listing.longestWait));
            const int rank = diagnostics.world.ranks[place].rank;
            const bool isLast = rank == total.lastRank;
            painter->fillRect(
                cell, isLast ? look::accent()
                             : look::mix(look::tone(option.palette, 0.06), look::markColour(Mark::Error), heat));
            painter->setPen(isLast ? QColor(Qt::white) : look::tone(option.palette, 0.85));
            if (option.fontMetrics.horizontalAdvance(QString::number(rank)) + 2 < width)
                painter->drawText(cell, Qt::AlignCenter, QString::number(rank));
        }
        painter->restore();
    }

private:
    const Listing& m_listing;
};

class CollectivesPanel : public QWidget {
public:
    explicit CollectivesPanel(Workspace& workspace)
        : m_workspace(workspace),
          m_model(new PagedModel({tr("Type"), tr("Group"), tr("Size"), tr("Count"), tr("Last"), tr("Waiting"),
                                  tr("Moving"), tr("Bandwidth"), tr("Ranks: red waited, blue last")},
                                 this)),
          m_view(makeSortedTable(m_model, "collectives", heatColumn)), m_filter(new QLineEdit),
          m_totals(new QCheckBox(tr("Totals"))), m_heading(look::plainLabel())
    {
        m_view->setItemDelegateForColumn(heatColumn, new HeatMap(m_listing, m_view));
        m_filter->setObjectName("collectiveFilter");
        m_filter->setPlaceholderText(tr("Filter by type or group"));
        m_filter->setClearButtonEnabled(true);
        m_filter->setFixedWidth(24 * fontMetrics().averageCharWidth());
        m_totals->setObjectName("collectiveTotals");
        m_totals->setToolTip(tr("One row for each type and group"));
        m_heading->setObjectName("together");
        m_heading->setWordWrap(false);
        m_heading->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);

        auto* bar = new QHBoxLayout;
        bar->addWidget(m_filter);
        bar->addWidget(m_totals);
        bar->addWidget(m_heading, 1);
        auto* layout = new QVBoxLayout(this);
        layout->setContentsMargins(6, 4, 6, 4);
        layout->addLayout(bar);
        layout->addWidget(m_view, 1);

        connect(&workspace, &Workspace::changed, this, &CollectivesPanel::listAgain);
        connect(m_filter, &QLineEdit::textChanged, this, &CollectivesPanel::list);
        connect(m_totals, &QCheckBox::toggled, this, &CollectivesPanel::list);
        onRowChosen(m_view, [this](std::size_t row) { showLongestWait(m_listing.rows[row]); });
    }

private:
    void list()
    {
        if (!m_workspace.scene())
            return;
        m_model->clear();
        const DocumentPtr& document = m_workspace.document();
        m_listing = {document,
                     listCollectives(document->diagnostics, m_filter->text().toStdString(), m_totals->isChecked())};
        for (const CollectiveTotal& row : m_listing.rows)
            m_listing.longestWait = std::max(m_listing.longestWait, row.waiting);
        m_heading->setText(headingOf(*document));
        m_heading->setToolTip(look::plainTip(look::text(multiRankText(document->diagnostics.multiRank)).trimmed()));
        m_view->setColumnHidden(countColumn, !m_totals->isChecked());
        m_model->setTable(m_listing.rows.size(), [this](std::size_t row) {
            return cellsOf(m_listing.document->diagnostics, m_listing.rows[row]);
        });
    }

    /// The user's place in the table stays.
    void listAgain()
    {
        const int current = m_view->currentIndex().row();
        const int scrolled = m_view->verticalScrollBar()->value();
        list();
        if (current >= 0) {
            const QSignalBlocker notByTheUser(m_view->selectionModel());
            m_view->setCurrentIndex(m_model->reach(static_cast<std::size_t>(current)));
        }
        m_view->verticalScrollBar()->setValue(scrolled);
    }

    void showLongestWait(const CollectiveTotal& total)
    {
        const std::vector<MeasuredCollective>& all = m_listing.document->diagnostics.multiRank.collectives;
        m_workspace.showTransfer(
            all[std::ranges::max(total.members, {}, [&](Index at) { return std::ranges::max(all[at].waits); })]);
    }

    Workspace& m_workspace;
    PagedModel* m_model;
    QTreeView* m_view;
    QLineEdit* m_filter;
    QCheckBox* m_totals;
    QLabel* m_heading;
    Listing m_listing;
};

} // namespace

QWidget* makeCollectivesPanel(Workspace& workspace)
{
    return new CollectivesPanel(workspace);
}

} // namespace tracemend
