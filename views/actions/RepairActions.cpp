#include "views/actions/RepairActions.h"

#include "core/graph/Neighbours.h"
#include "views/common/Look.h"
#include "views/common/Questions.h"
#include "views/dialogs/RepairDialogs.h"

#include <QMenu>

namespace tracemend {

template <typename Dialog>
Dialog* RepairActions::openDialog()
{
    auto* dialog = new Dialog(m_workspace.scene(), targetsOn(Side::Any), m_window);
    connect(dialog, &QDialog::accepted, this, [this, dialog] { m_workspace.apply({dialog->repair()}); });
    dialog->open();
    return dialog;
}

RepairActions::RepairActions(Workspace& workspace, QWidget* window) : m_workspace(workspace), m_window(window)
{
    const auto any = [](const Op& op) { return op.kind != OpKind::EventOnly && !op.isRoot(); };
    const auto onHost = [any](const Op& op) { return any(op) && !op.onDevice(); };
    add("link", tr("&Link to an Operator…"), Qt::Key_L, &Op::onDevice, [this] { pickLauncher(); });
    add(
        "linkByNeighbours", tr("Link by Stream &Neighbours"), {},
        [](const Op& op) { return op.onDevice() && op.parent == none; },
        [this] { applyToSelection<action::LinkByNeighbours>(Side::Device); });
    add(
        "unlink", tr("&Unlink"), {},
        [this](const Op& op) {
            return op.onDevice() ? op.parent != none : op.event && m_workspace.scene()->trace().canBeMatched(op);
        },
        [this] { unlink(); });
    add(
        "match", tr("&Match with a Timed Event…"), {},
        [this](const Op& op) { return m_workspace.scene()->trace().canBeMatched(op); }, [this] { pickEvent(); });
    add("reparent", tr("Move Under Another &Operator…"), {}, onHost, [this] { pickParent(); });
    m_actions.emplace_back();
    add("setTime", tr("Set &Time…"), Qt::Key_T, any, [this] { openDialog<TimeDialog>(); });
    add("scale", tr("Scale Ti&me…"), {}, nullptr, [this] { openDialog<ScaleDialog>(); });
    add("shiftClock", tr("&Shift the Device Clock…"), {}, nullptr, [this] { openDialog<ClockDialog>(); });
    add("editComm", tr("Edit &Communication…"), {}, any, [this] { editCommunication(); });
    m_actions.emplace_back();
    add("addDependency", tr("&Add a Dependency On…"), {}, any, [this] { addDependency(); });
    add("removeDependency", tr("&Remove a Dependency…"), {}, any, [this] { removeDependency(); });
    m_actions.emplace_back();
    add("drop", tr("&Drop"), Qt::Key_Delete, any, [this] { applyToSelection<action::Drop>(Side::Any); });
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

std::vector<OpIndex> RepairActions::targetsOn(Side side) const
{
    std::vector<OpIndex> targets;
    std::ranges::copy_if(*m_workspace.selection().ops(), std::back_inserter(targets), [&](OpIndex index) {
        const Op& op = m_workspace.scene()->op(index);
        const Side own = op.onDevice() ? Side::Device : Side::Host;
        return op.kind != OpKind::EventOnly && (side == Side::Any || side == own);
    });
    return targets;
}

template <typename Made>
void RepairActions::applyToSelection(Side side)
{
    m_worker.start([this, scene = m_workspace.scene(), ops = targetsOn(side)](Progress&) {
        return [this, repair = makeRepair<Made>(scene->trace(), ops)] { m_workspace.apply({repair}); };
    });
}

template <typename Made>
void RepairActions::pickOther(const QString& prompt, std::vector<OpIndex> targets)
{
    if (targets.empty())
        return;
    m_workspace.selection().pick(prompt, [this, prompt, targets = std::move(targets)](OpIndex other) {
        const RankScene& scene = *m_workspace.scene();
        const bool wantsEvent = std::same_as<Made, action::Match>;
        const bool fits = wantsEvent ? scene.trace().holdsEvent(other) : other < scene.trace().eventOnlyBegin;
        if (!fits)
            return pickOther<Made>(prompt, targets);
        const auto apply = [this, repair = makeRepair<Made>(scene.trace(), targets, other)] {
            m_workspace.apply({repair});
        };
        const std::string warning = std::same_as<Made, action::Link> ? warnOfLateLauncher(scene, targets, other) : "";
        if (warning.empty())
            return apply();
        ask(m_window, {tr("Link to a Later Operator?"), look::text(warning), tr("Link Anyway"), "linkAnyway"}, apply);
    });
}

/// An area holds device ops together with their launchers, and then it is those links that are meant.
void RepairActions::unlink()
{
    applyToSelection<action::Unlink>(targetsOn(Side::Device).empty() ? Side::Host : Side::Device);
}

void RepairActions::pickLauncher()
{
    pickOther<action::Link>(tr("Click the operator that launched it"), targetsOn(Side::Device));
}

void RepairActions::pickEvent()
{
    std::vector<OpIndex> targets = targetsOn(Side::Host);
    targets.resize(std::min<std::size_t>(targets.size(), 1));
    pickOther<action::Match>(tr("Click its event: a grey slice, or the operator that has it now"), targets);
}

void RepairActions::pickParent()
{
    pickOther<action::Reparent>(tr("Click the new parent"), targetsOn(Side::Host));
}

void RepairActions::addDependency()
{
    m_workspace.selection().pick(tr("Click the node that it must wait for"), [this](OpIndex other) {
        const RankScene& scene = *m_workspace.scene();
        if (scene.untrimmed->graph.nodeOf[other] == none)
            return addDependency();
        const std::vector<OpIndex> targets = targetsOn(Side::Any);
        std::vector<OpEdge> edges;
        edges.reserve(targets.size());
        for (const OpIndex target : targets)
            edges.emplace_back(other, target);
        m_workspace.apply({makeEdgeRepair<action::AddDependency>(scene.trace(), edges)});
    });
}

void RepairActions::askAboutCycle(const QString& warning, const History::Steps& steps)
{
    ask(m_window, {tr("Close a Cycle?"), warning, tr("Do It Anyway"), "closeCycle"},
        [this, steps] { m_workspace.applyAnyway(steps); });
}

void RepairActions::editCommunication()
{
    openDialog<CommDialog>();
}

void RepairActions::makeCommunicationRule(const std::string& pattern)
{
    openDialog<CommDialog>()->makeRule(pattern);
}

void RepairActions::makeScaleRule(const std::string& pattern)
{
    openDialog<ScaleDialog>()->makeRule(pattern);
}

void RepairActions::removeDependency()
{
    const RankScene& scene = *m_workspace.scene();
    const Graph& graph = scene.untrimmed->graph;
    const OpIndex op = m_workspace.selection().current();
    auto* menu = new QMenu(m_window);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const NodeEdge& edge :
         edgesInto(graph, std::span(&graph.nodeOf[op], graph.nodeOf[op] == none ? 0 : 1), true)) {
        const OpIndex from = graph.node(edge.from).op;
        const Repair repair = makeEdgeRepair<action::RemoveDependency>(scene.trace(), {{from, op}});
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
    m_worker.start([this, scene = m_workspace.scene(), ops = targetsOn(Side::Any)](Progress&) {
        return [this, repair = makeRepair<action::Drop>(scene->trace(), withAllUnder(scene->model(), ops))] {
            m_workspace.apply({repair});
        };
    });
}

} // namespace tracemend
