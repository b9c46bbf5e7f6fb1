#include "views/dag/DagView.h"

#include "views/actions/RepairActions.h"
#include "views/common/Look.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileDialog>
#include <QMenu>
#include <QSpinBox>
#include <QToolButton>

namespace tracemend {

using Mode = SubgraphRequest::Mode;

constexpr int usualDepth = 2;

struct Picture {
    Subgraph subgraph;
    SubgraphLayout layout;
};

/// Where the focus and its direct neighbours would be too small to read in the room that there is, less is shown
/// around them, or the picture is turned.
Picture drawReadably(const RankScene& scene, SubgraphRequest request, const QFont& font, QSizeF room,
                     const Progress& progress)
{
    constexpr double readable = 0.85;
    Picture best;
    double bestScale = -1;
    for (const auto& [depth, sideways] : {std::pair(request.depth, false), {1, false}, {1, true}}) {
        request.depth = depth;
        Subgraph subgraph = extractSubgraph(scene, request, progress);
        subgraph.sideways = sideways;
        SubgraphLayout layout = layOutSubgraph(subgraph, DagCanvas::sizesOf(subgraph, font), progress);
        const double scale =
            request.mode != Mode::Neighbourhood
                ? 1
                : DagCanvas::scaleToFit(DagCanvas::boundsAround(subgraph, layout, request.focus[0]), room);
        if (scale > bestScale) {
            best = {std::move(subgraph), std::move(layout)};
            bestScale = scale;
        }
        if (bestScale >= readable)
            break;
    }
    return best;
}

DagView::DagView(Workspace& workspace, RepairActions& repairs)
    : m_workspace(workspace), m_repairs(repairs), m_canvas(new DagCanvas(workspace))
{
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(makeToolBar());
    layout->addWidget(m_canvas, 1);
    connect(&workspace, &Workspace::replaced, this, [this] {
        m_request.expanded.clear();
        m_canvas->present(nullptr, {}, {}, true);
    });
    connect(&workspace, &Workspace::changed, this, [this] {
        const ScenePtr& scene = m_workspace.scene();
        if ((scene && !scene->looksLike(m_shown.get())) || m_workspace.preview() != m_request.preview)
            refresh();
    });
    connect(&workspace.selection(), &Selection::changed, this, &DagView::refresh);
    connect(&workspace.selection(), &Selection::iterationChanged, this, &DagView::refresh);
    connect(m_canvas, &DagCanvas::outgrown, this, &DagView::refresh);
    connect(&workspace.selection(), &Selection::reviewChanged, m_canvas, qOverload<>(&QWidget::update));
    // A click in the picture of the iteration must not take the user out of it.
    connect(m_canvas, &DagCanvas::clicked, this, [this] {
        const QSignalBlocker quiet(m_mode);
        m_mode->setCurrentIndex(m_shownMode == Mode::Structure && !m_request.among ? 1 : 0);
    });
    connect(&workspace.selection(), &Selection::problemChanged, this, [this] { m_mode->setCurrentIndex(0); });
    connect(m_canvas, &DagCanvas::activated, this, &DagView::activate);
    connect(m_canvas, &DagCanvas::menuRequested, this, &DagView::showMenu);
    connect(&m_worker, &Worker::failed, &workspace, &Workspace::reportFailure);
}

QWidget* DagView::makeToolBar()
{
    m_mode = new QComboBox;
    m_mode->setObjectName("dagMode");
    m_mode->setAccessibleName(tr("What the graph shows"));
    m_mode->addItems({tr("Around the selection"), tr("Iteration")});
    connect(m_mode, &QComboBox::currentIndexChanged, this, &DagView::refresh);
    m_depth = new QSpinBox;
    m_depth->setPrefix(tr("reach "));
    m_depth->setRange(1, 30);
    m_depth->setValue(usualDepth);
    m_depth->setToolTip(tr("How many edges away from the selection to show"));
    connect(m_depth, &QSpinBox::valueChanged, this, [this](int depth) {
        m_reachesFurther = depth > usualDepth;
        refresh();
    });

    auto* edges = new QToolButton;
    edges->setText(tr("Edges "));
    edges->setPopupMode(QToolButton::InstantPopup);
    edges->setMenu(new QMenu(edges));
    for (std::size_t kind = 0; kind < edgeKindCount; ++kind) {
        QAction* action = edges->menu()->addAction(look::sentence(describe(static_cast<EdgeKind>(kind))));
        action->setCheckable(true);
        action->setChecked(true);
        connect(action, &QAction::toggled, this, [this, kind](bool shown) {
            m_request.hiddenKinds[kind] = !shown;
            refresh();
        });
    }
    auto* save = new QToolButton;
    save->setText(tr("Save…"));
    connect(save, &QToolButton::clicked, this, &DagView::saveAs);

    auto* bar = new QWidget;
    auto* layout = new QHBoxLayout(bar);
    layout->setContentsMargins(4, 2, 4, 2);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_mode, m_depth, edges})
        layout->addWidget(widget);
    layout->addStretch();
    layout->addWidget(save);
    return bar;
}

void DagView::refresh()
{
    m_shown = m_workspace.scene();
    if (!m_shown)
        return;
    constexpr std::ptrdiff_t mostFocus = 3;
    const std::vector<OpIndex>& selection = *m_workspace.selection().ops();
    m_request.focus.assign(selection.begin(), selection.begin() + std::min(std::ssize(selection), mostFocus));
    if (const ReviewPtr& review = m_workspace.selection().review(); review && !selection.empty()) {
        const auto change = std::ranges::find(review->changes(), selection[0], &Review::Change::op);
        if (change != review->changes().end() && change->other != none)
            m_request.focus.push_back(change->other);
    }
    m_request.depth = m_depth->value();
    m_request.preview = m_workspace.preview();
    m_request.iteration = m_workspace.selection().iteration();
    m_request.among =
        std::ssize(selection) > mostFocus && m_mode->currentIndex() == 0 ? m_workspace.selection().ops() : nullptr;
    m_request.mode =
        m_mode->currentIndex() == 1 || selection.empty() || m_request.among ? Mode::Structure : Mode::Neighbourhood;
    m_depth->setEnabled(m_request.mode != Mode::Structure);
    const Problem* problem = m_workspace.selection().problem();
    const std::vector<Index> cycles =
        problem && problem->rank == m_workspace.rank() && m_request.mode == Mode::Neighbourhood ? problem->cycles
                                                                                                : std::vector<Index>();
    m_worker.start([this, scene = m_shown, request = m_request, cycles, font = font(),
                    room = m_reachesFurther ? QSizeF(1e6, 1e6) : m_canvas->room().size()](Progress& progress) mutable {
        for (const Index cycle : cycles) {
            const Cycle& each = scene->model().cycles[cycle];
            const auto leadsToFocus = [&](const OpDependency& edge) { return edge.to == request.focus[0]; };
            if (std::ranges::any_of(each.shortestLoop, leadsToFocus) || std::ranges::any_of(each.cut, leadsToFocus)) {
                request.mode = Mode::Cycle;
                request.cycle = cycle;
            }
        }
        return [this, scene, picture = drawReadably(*scene, request, font, room, progress), mode = request.mode] {
            const bool isOfOtherOps = picture.subgraph.caption != m_canvas->subgraph().caption;
            m_canvas->present(scene, picture.subgraph, picture.layout,
                              std::exchange(m_shownMode, mode) != mode || isOfOtherOps);
        };
    });
}

void DagView::activate(Index box)
{
    const Subgraph::Box& activated = m_canvas->subgraph().boxes[box];
    if (m_shownMode != Mode::Structure)
        return m_depth->stepUp();
    if (activated.fold)
        m_request.expanded[*activated.fold] = activated.shape != Subgraph::Shape::Frame;
    refresh();
}

void DagView::showMenu(const QPoint& position, Index arrow)
{
    QList<QAction*> first;
    const Subgraph& subgraph = m_canvas->subgraph();
    if (arrow != none && !subgraph.arrows[arrow].faint && m_shownMode != Mode::Structure) {
        const Subgraph::Box& from = subgraph.boxes[subgraph.arrows[arrow].from];
        const Subgraph::Box& to = subgraph.boxes[subgraph.arrows[arrow].to];
        if (from.shape == Subgraph::Shape::Op && to.shape == Subgraph::Shape::Op) {
            const Repair repair =
                makeEdgeRepair<action::RemoveDependency>(m_workspace.scene()->trace(), {{from.op, to.op}});
            first.push_back(new QAction(tr("Cut This Edge")));
            connect(first.back(), &QAction::triggered, this, [this, repair] { m_workspace.apply({repair}); });
        }
    }
    m_repairs.popUp(position, first);
}

void DagView::saveAs()
{
    const QString name =
        QFileDialog::getSaveFileName(this, tr("Save the Graph"), "graph.svg", tr("Graphs (*.svg *.png *.dot)"));
    try {
        if (!name.isEmpty())
            m_canvas->save(name);
    } catch (const Failure& failure) {
        m_workspace.reportFailure(look::text(failure.what()));
    }
}

} // namespace tracemend
