#include "views/actions/RepairActions.h"

#include "core/graph/Neighbours.h"
#include "views/common/Look.h"
#include "views/dialogs/RepairDialogs.h"

#include <QMenu>
#include <QMessageBox>
#include <QPushButton>

namespace tracemend {

template <typename Dialog>
void RepairActions::ask()
{
    auto* dialog = new Dialog(m_workspace.scene(), targetsOf(RepairKind::SetTime), m_window);
    connect(dialog, &QDialog::accepted, this, [this, dialog] { m_workspace.apply({dialog->repair()}); });
    dialog->open();
}

RepairActions::RepairActions(Workspace& workspace, QWidget* window) : m_workspace(workspace), m_window(window)
{
    const auto any = [](const Op& op) { return op.kind != OpKind::EventOnly && !op.isRoot(); };
    const auto onHost = [any](const Op& op) { return any(op) && !op.onDevice(); };
    add("link", tr("&Link to an Operator…"), Qt::Key_L, &Op::onDevice, [this] { pickOther(RepairKind::Link); });
    add(
        "linkByNeighbours", tr("Link by Stream &Neighbours"), {},
        [](const Op& op) { return op.onDevice() && op.parent == none; },
        [this] { applyToSelection(RepairKind::LinkByNeighbours); });
    add(
        "unlink", tr("&Unlink"), {}, [](const Op& op) { return op.onDevice() && op.parent != none; },
        [this] { applyToSelection(RepairKind::Unlink); });
    add(
        "match", tr("&Match with a Timed Event…"), {},
        [](const Op& op) { return op.kind == OpKind::Operator && !op.timed(); },
        [this] { pickOther(RepairKind::Match); });
    add("reparent", tr("Move Under Another &Operator…"), {}, onHost, [this] { pickOther(RepairKind::Reparent); });
    m_actions.emplace_back();
    add("setTime", tr("Set &Time…"), Qt::Key_T, any, [this] { ask<TimeDialog>(); });
    add("shiftClock", tr("&Shift the Device Clock…"), {}, nullptr, [this] { ask<ClockDialog>(); });
    add("editComm", tr("Edit &Communication…"), {}, any, [this] { ask<CommDialog>(); });
    m_actions.emplace_back();
    add("addDependency", tr("&Add a Dependency On…"), {}, any, [this] { addDependency(); });
    add("removeDependency", tr("&Remove a Dependency…"), {}, any, [this] { removeDependency(); });
    m_actions.emplace_back();
    add("drop", tr("&Drop"), Qt::Key_Delete, any, [this] { applyToSelection(RepairKind::Drop); });
    add("dropWithCalls", tr("Drop with &Everything Under It"), Qt::SHIFT | Qt::Key_Delete, onHost,
        [this] { dropWithCalls(); });
    connect(&workspace, &Workspace::changed, this, &RepairActions::updateEnabled);
    connect(&workspace.selection(), &Selection::changed, this, &RepairActions::updateEnabled);
    connect(&workspace, &Workspace::closesCycle, this, &RepairActions::askAboutCycle);
    connect(&m_worker, &Worker::failed, &workspace, &Workspace::reportFailure);
    connect(&workspace, &Workspace::replaced, &m_worker, &Worker::cancel);
    updateEnabled();
}

void RepairActions::add(const char* name, const QString& text, const QKeySequence& key, Test applies,
                        const std::function<void()>& run)
{
    auto* action = new QAction(text, m_window);
    action->setObjectName(name);
    action->setShortcut(key);
    connect(action, &QAction::triggered, this, run);
    m_actions.emplace_back(action, std::move(applies));
}

void RepairActions::updateEnabled()
{
    const ScenePtr& scene = m_workspace.scene();
    const std::vector<OpIndex>& selection = *m_workspace.selection().ops();
    constexpr std::size_t mostTested = 10'000;
    for (const auto& entry : m_actions) {
        if (!entry.first)
            continue;
        const auto applies = [&](OpIndex op) { return !scene->op(op).dropped && entry.second(scene->op(op)); };
        entry.first->setEnabled(scene &&
                                (entry.second ? selection.size() > mostTested || std::ranges::any_of(selection, applies)
                                              : !scene->trace().launches.empty()));
    }
}

void RepairActions::addTo(QMenu& menu, bool onlyEnabled) const
{
    for (const auto& entry : m_actions) {
        if (!entry.first)
            menu.addSeparator();
        else if (!onlyEnabled || entry.first->isEnabled())
            menu.addAction(entry.first);
    }
}

void RepairActions::popUp(const QPoint& position, const QList<QAction*>& first) const
{
    auto* menu = new QMenu(m_window);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (QAction* action : first) {
        action->setParent(menu);
        menu->addAction(action);
    }
    menu->addSeparator();
    addTo(*menu, true);
    menu->popup(position);
}

std::vector<OpIndex> RepairActions::targetsOf(RepairKind kind) const
{
    const bool needsDevice =
        kind == RepairKind::Link || kind == RepairKind::LinkByNeighbours || kind == RepairKind::Unlink;
    const bool needsHost = kind == RepairKind::Match || kind == RepairKind::Reparent;
    std::vector<OpIndex> targets;
    std::ranges::copy_if(*m_workspace.selection().ops(), std::back_inserter(targets), [&](OpIndex index) {
        const Op& op = m_workspace.scene()->op(index);
        return op.kind != OpKind::EventOnly && (op.onDevice() ? !needsHost : !needsDevice);
    });
    return targets;
}

void RepairActions::applyToSelection(RepairKind kind)
{
    m_worker.start([this, scene = m_workspace.scene(), kind, ops = targetsOf(kind)](Progress&) {
        return [this, repair = makeRepair(scene->trace(), kind, ops)] { m_workspace.apply({repair}); };
    });
}

void RepairActions::pickOther(RepairKind kind)
{
    const QString prompt = kind == RepairKind::Link    ? tr("Click the operator that launched it")
                           : kind == RepairKind::Match ? tr("Click its event: a grey slice that has no host record")
                                                       : tr("Click the new parent");
    m_workspace.selection().pick(prompt, [this, kind](OpIndex other) {
        const RankScene& scene = *m_workspace.scene();
        std::vector<OpIndex> targets = targetsOf(kind);
        if (targets.empty())
            return;
        if (kind == RepairKind::Match ? scene.op(other).kind != OpKind::EventOnly
                                      : other >= scene.trace().eventOnlyBegin)
            return pickOther(kind);
        targets.resize(kind == RepairKind::Match ? 1 : targets.size());
        m_workspace.apply({makeRepair(scene.trace(), kind, targets, other)});
    });
}

void RepairActions::addDependency()
{
    m_workspace.selection().pick(tr("Click the node that it must wait for"), [this](OpIndex other) {
        const RankScene& scene = *m_workspace.scene();
        if (scene.untrimmed->nodeOf[other] == none)
            return addDependency();
        const std::vector<OpIndex> targets = targetsOf(RepairKind::AddDependency);
        std::vector<OpEdge> edges;
        edges.reserve(targets.size());
        for (const OpIndex target : targets)
            edges.emplace_back(other, target);
        m_workspace.apply({makeEdgeRepair(scene.trace(), RepairKind::AddDependency, edges)});
    });
}

void RepairActions::askAboutCycle(const QString& warning, const History::Steps& steps)
{
    auto* box = new QMessageBox(QMessageBox::Warning, tr("Close a Cycle?"), warning, QMessageBox::Cancel, m_window);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    QPushButton* anyway = box->addButton(tr("Do It Anyway"), QMessageBox::AcceptRole);
    anyway->setObjectName("closeCycle");
    connect(anyway, &QPushButton::clicked, this, [this, steps] { m_workspace.applyAnyway(steps); });
    box->setDefaultButton(QMessageBox::Cancel);
    box->open();
}

void RepairActions::removeDependency()
{
    const RankScene& scene = *m_workspace.scene();
    const Graph& graph = *scene.untrimmed;
    const OpIndex op = m_workspace.selection().current();
    auto* menu = new QMenu(m_window);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const NodeEdge& edge :
         edgesInto(graph, std::span(&graph.nodeOf[op], graph.nodeOf[op] == none ? 0 : 1), true)) {
        const OpIndex from = graph.node(edge.from).op;
        const Repair repair = makeEdgeRepair(scene.trace(), RepairKind::RemoveDependency, {{from, op}});
        menu->addAction(look::plainCaption(look::text(opLabel(scene.trace(), from) + ": " + describe(edge.kind) + ", " +
                                                      describe(edge.origin))),
                        this, [this, repair] { m_workspace.apply({repair}); });
    }
    if (menu->isEmpty())
        menu->addAction(tr("It depends on nothing"))->setEnabled(false);
    menu->popup(QCursor::pos());
}

void RepairActions::dropWithCalls()
{
    m_worker.start([this, scene = m_workspace.scene(), ops = targetsOf(RepairKind::Drop)](Progress&) {
        return [this, repair = makeRepair(scene->trace(), RepairKind::Drop, withAllUnder(scene->model(), ops))] {
            m_workspace.apply({repair});
        };
    });
}

} // namespace tracemend
