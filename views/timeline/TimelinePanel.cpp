#include "views/timeline/TimelinePanel.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QEvent>
#include <QLineEdit>
#include <QMenu>
#include <QToolButton>

namespace tracemend {

TimelinePanel::TimelinePanel(Workspace& workspace, RepairActions& repairs)
    : m_workspace(workspace), m_view(new TimelineView(workspace, repairs)), m_legend(new Legend)
{
    m_legend->setObjectName("timelineLegend");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_view, 1);
    layout->addWidget(m_legend);
    connect(&workspace, &Workspace::changed, this, &TimelinePanel::updateLegend);
    updateLegend();
}

QWidget* TimelinePanel::makeControls()
{
    auto* filter = new QLineEdit;
    filter->setObjectName("trackFilter");
    filter->setPlaceholderText(tr("Filter tracks"));
    filter->setClearButtonEnabled(true);
    filter->setFixedWidth(130);
    connect(filter, &QLineEdit::textChanged, m_view, &TimelineView::setTrackFilter);

    auto* tracks = new QToolButton;
    tracks->setText(tr("Tracks "));
    tracks->setPopupMode(QToolButton::InstantPopup);
    tracks->setMenu(new QMenu(tracks));
    connect(tracks->menu(), &QMenu::aboutToShow, this, [this, tracks] { listTracks(*tracks->menu()); });

    auto* colouring = new QComboBox;
    colouring->setObjectName("colouring");
    colouring->setAccessibleName(tr("What the colours show"));
    colouring->addItems({tr("Colour by name"), tr("Colour by kind"), tr("Colour by link")});
    connect(colouring, &QComboBox::currentIndexChanged, this, [this](int chosen) {
        m_view->setColouring(static_cast<look::ColourBy>(chosen));
        updateLegend();
    });

    auto* controls = new QWidget;
    auto* layout = new QHBoxLayout(controls);
    layout->setContentsMargins(0, 0, 2, 1);
    for (QWidget* widget : std::initializer_list<QWidget*>{filter, tracks, colouring})
        layout->addWidget(widget);
    return controls;
}

void TimelinePanel::listTracks(QMenu& menu)
{
    constexpr qsizetype longestMenu = 200;
    menu.clear();
    const RankScene& scene = *m_workspace.scene();
    for (TrackIndex track{0}; track < scene.roles.size() && menu.actions().size() < longestMenu; ++track) {
        if (const TrackRows& rows = *scene.timeline.byTrack[track]; rows.ops.empty() && rows.calls.empty())
            continue;
        QAction* action = menu.addAction(look::plainCaption(look::text(printable(scene.roles[track].title))));
        action->setCheckable(true);
        action->setChecked(!m_view->tracks().hidden.contains({m_workspace.rank(), track}));
        connect(action, &QAction::toggled, this, [this, track](bool shown) { m_view->setTrackHidden(track, !shown); });
    }
}

void TimelinePanel::updateLegend()
{
    // The marks come first, since they are what a narrow window must still explain.
    std::vector<look::Swatch> swatches;
    std::set<Mark> marks;
    for (const Problem* problem : m_workspace.problems()) {
        if (problem->rank == m_workspace.rank() && !problem->ops.empty() && marks.insert(markOf(*problem)).second)
            swatches.push_back({{}, look::markText(markOf(*problem)), markOf(*problem)});
    }
    if (m_workspace.scene() && m_workspace.scene()->keptTimes)
        swatches.push_back({look::accent(), tr("trim")});
    const bool isPart = m_workspace.document() && m_workspace.document()->open;
    swatches.push_back({look::dimmed(look::kindColour(look::SliceKind::Operator), palette()),
                        isPart ? tr("not open") : tr("not exported")});
    swatches.push_back({look::highlight(), tr("found or related")});
    std::ranges::move(look::swatchesOf(m_view->overlay().colouring), std::back_inserter(swatches));
    m_legend->setSwatches(std::move(swatches));
}

void TimelinePanel::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        updateLegend();
}

} // namespace tracemend
