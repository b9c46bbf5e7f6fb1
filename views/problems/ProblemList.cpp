#include "views/problems/ProblemList.h"
#include "core/base/Format.h"
#include "views/common/Look.h"
#include <QHeaderView>
#include <QScopedValueRollback>

namespace tracemend {
namespace {

/// The places of the items that are alike, in the order of each group's first.
std::vector<std::vector<std::size_t>> groupByLikeness(const std::vector<const Problem*>& problems)
{
    std::vector<std::vector<std::size_t>> groups;
    std::map<std::string, std::size_t> known;
    for (std::size_t at = 0; at < problems.size(); ++at) {
        const auto [group, isNew] = known.try_emplace(problems[at]->likeness(), groups.size());
        (isNew ? groups.emplace_back() : groups[group->second]).push_back(at);
    }
    return groups;
}

/// The first one's, with the count of all in place of its own.
std::string titleOf(const std::vector<const Problem*>& problems)
{
    const Problem& first = *problems.front();
    const std::string ownCount = grouped(first.count) + ' ';
    if (problems.size() == 1 || first.count == 1 || !first.title.starts_with(ownCount))
        return first.title;
    std::uint64_t count = 0;
    for (const Problem* problem : problems)
        count += problem->count;
    return grouped(count) + ' ' + first.title.substr(ownCount.size());
}

} // namespace

QString placeOf(const std::vector<const Problem*>& problems)
{
    if (problems[0]->kind == ProblemKind::RankMismatch || problems[0]->kind == ProblemKind::Deadlock)
        return QObject::tr("all ranks");
    std::set<int> ranks;
    for (const Problem* problem : problems)
        ranks.insert(problem->rank);
    return (ranks.size() == 1 ? QObject::tr("rank %1") : QObject::tr("ranks %1"))
        .arg(look::text(rangesText({ranks.begin(), ranks.end()})));
}

ProblemList::ProblemList(Workspace& workspace) : m_workspace(workspace)
{
    setObjectName("problems");
    setColumnCount(3);
    setHeaderHidden(true);
    setAlternatingRowColors(true);
    setUniformRowHeights(true);
    setMinimumHeight(44);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    header()->setSectionResizeMode(QHeaderView::ResizeToContents);

    connect(this, &QTreeWidget::itemClicked, this, &ProblemList::choose);
    connect(this, &QTreeWidget::itemSelectionChanged, this, [this] { choose(selectedItems().value(0)); });
    connect(&workspace, &Workspace::changed, this, &ProblemList::list);
    connect(&workspace.wholeCheck(), &BackgroundCheck::changed, this, &ProblemList::list);
    connect(&workspace.selection(), &Selection::problemChanged, this, &ProblemList::followSelection);
}

const ProblemList::Entry* ProblemList::entryOf(const QTreeWidgetItem* item) const
{
    return item ? &m_entries[item->data(0, Qt::UserRole).toUInt()] : nullptr;
}

std::vector<const Problem*> ProblemList::chosen() const
{
    const Entry* entry = entryOf(selectedItems().value(0));
    return entry ? entry->problems : std::vector<const Problem*>();
}

QTreeWidgetItem* ProblemList::addRow(QTreeWidgetItem* parent, Entry entry, const QString& where)
{
    const Problem& problem = *entry.problems.front();
    const QString title = (problem.severity == Severity::Error ? tr("Error: ") : QString()) +
                          look::text(shortened(titleOf(entry.problems), 120));
    auto* item = new QTreeWidgetItem(parent, {title, placeOf(entry.problems) + where, look::text(problem.kindName())});
    item->setIcon(0, look::markIcon(markOf(problem)));
    item->setToolTip(0, look::plainTip(look::text(problem.message())));
    item->setData(0, Qt::UserRole, static_cast<uint>(m_entries.size()));
    m_entries.push_back(std::move(entry));
    return item;
}

void ProblemList::addProblems()
{
    const std::vector<const Problem*>& problems = m_workspace.problems();
    for (const std::vector<std::size_t>& group : groupByLikeness(problems)) {
        // The row shows the current rank's, if that has one.
        Entry all{{}, group[0]};
        for (const std::size_t at : group) {
            const bool leads =
                problems[at]->rank == m_workspace.rank() && problems[all.index]->rank != m_workspace.rank();
            all.problems.insert(leads ? all.problems.begin() : all.problems.end(), problems[at]);
            all.index = leads ? at : all.index;
        }
        QTreeWidgetItem* row = addRow(invisibleRootItem(), std::move(all), {});
        for (const std::size_t at : group.size() > 1 ? group : std::vector<std::size_t>())
            addRow(row, {{problems[at]}, at}, {});
    }
}

void ProblemList::addFindings()
{
    std::vector<const Problem*> problems;
    for (const CaptureCheck::Finding& finding : m_check->findings)
        problems.push_back(&finding.problem);
    for (const std::vector<std::size_t>& group : groupByLikeness(problems)) {
        Entry all;
        for (const std::size_t at : group)
            all.problems.push_back(problems[at]);
        const std::vector<Index>& iterations = m_check->findings[group[0]].iterations;
        all.iteration = iterations.empty() ? Index(none) : iterations[0];
        const std::string places = shortened(rangesText({iterations.begin(), iterations.end()}), 30);
        addRow(invisibleRootItem(), std::move(all),
               iterations.empty() ? tr(", whole capture")
                                  : tr(", whole capture: in iteration %1").arg(look::text(places)));
    }
}

void ProblemList::list()
{
    const QScopedValueRollback updating(m_updating, true);
    std::set<std::string> opened;
    for (int row = 0; row < topLevelItemCount(); ++row) {
        if (topLevelItem(row)->isExpanded())
            opened.insert(entryOf(topLevelItem(row))->problems[0]->likeness());
    }
    const Entry* before = entryOf(selectedItems().value(0));
    const std::string finding = before && before->index == none ? before->problems[0]->likeness() : "";

    clear();
    m_entries.clear();
    m_document = m_workspace.document();
    m_check = m_workspace.wholeCheck().result();
    addProblems();
    if (m_check)
        addFindings();

    setRootIsDecorated(std::ssize(m_entries) > topLevelItemCount());
    for (int row = 0; row < topLevelItemCount(); ++row) {
        const Entry& entry = *entryOf(topLevelItem(row));
        topLevelItem(row)->setExpanded(opened.contains(entry.problems[0]->likeness()));
        if (entry.index == none && entry.problems[0]->likeness() == finding)
            setCurrentItem(topLevelItem(row));
    }
    followSelection();
}

void ProblemList::choose(const QTreeWidgetItem* item)
{
    if (m_updating || !item)
        return;
    const Entry entry = *entryOf(item);
    if (entry.index != none) {
        m_workspace.selection().selectProblem(entry.index);
    } else {
        m_workspace.selection().selectNoProblem();
        m_workspace.setRank(entry.problems[0]->rank);
        if (entry.iteration != none)
            m_workspace.revealIterations({entry.iteration, entry.iteration});
    }
    Q_EMIT chosenChanged();
}

/// A row that is closed stands for all its ranks.
void ProblemList::followSelection()
{
    const QScopedValueRollback updating(m_updating, true);
    const Problem* selected = m_workspace.selection().problem();
    const Entry* current = entryOf(selectedItems().value(0));
    for (QTreeWidgetItemIterator item(this); *item && selected && !(current && current->problems[0] == selected);
         ++item) {
        const bool isShown = (*item)->parent() ? (*item)->parent()->isExpanded() : !(*item)->isExpanded();
        if (isShown && std::ranges::count(entryOf(*item)->problems, selected) > 0)
            setCurrentItem(*item);
    }
    Q_EMIT chosenChanged();
}

} // namespace tracemend
