#include "views/iterations/TrimBar.h"

#include "core/base/Format.h"
#include "views/common/Look.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>

namespace tracemend {

namespace {

/// Of a capture that is open in part, the marks tell until the whole has been checked.
Index typicalOf(const Workspace& workspace)
{
    if (const auto& check = workspace.wholeCheck().result())
        return check->typical;
    const std::optional<Excerpt>& excerpt = workspace.scene()->trace().excerpt;
    return excerpt ? excerpt->typical : workspace.document()->diagnostics.steps.typical;
}

} // namespace

TrimBar::TrimBar(Workspace& workspace)
    : m_workspace(workspace), m_strip(new IterationStrip(workspace)), m_annotation(new QComboBox),
      m_state(look::plainLabel()), m_cutEdges(new QPushButton), m_keep(new QPushButton), m_typical(new QPushButton),
      m_all(new QPushButton(tr("Keep All"))), m_preview(new QCheckBox(tr("Preview the export")))
{
    m_annotation->setObjectName("annotation");
    m_annotation->setAccessibleName(tr("What marks an iteration"));
    m_annotation->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_annotation->setMinimumContentsLength(24);
    m_state->setObjectName("trimState");
    m_state->setWordWrap(false);
    m_state->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_cutEdges->setObjectName("cutEdges");
    connect(m_cutEdges, &QPushButton::clicked, this, &TrimBar::cutEdgesRequested);
    m_keep->setObjectName("keepChosen");
    m_typical->setObjectName("keepTypical");
    m_preview->setObjectName("preview");
    m_preview->setToolTip(tr("Show only what will be exported, with its gap nodes"));

    auto* controls = new QHBoxLayout;
    controls->addWidget(new QLabel(tr("Iterations:")));
    controls->addWidget(m_annotation);
    controls->addWidget(m_state, 1);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_cutEdges, m_keep, m_typical, m_all, m_preview})
        controls->addWidget(widget);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 3, 6, 4);
    layout->setSpacing(3);
    layout->addLayout(controls);
    layout->addWidget(m_strip);

    connect(m_keep, &QPushButton::clicked, this, [this] { m_workspace.keepIterations(m_strip->chosen()); });
    connect(m_all, &QPushButton::clicked, this, [this] { m_workspace.keepIterations(std::nullopt); });
    connect(m_typical, &QPushButton::clicked, this, [this] {
        const Index typical = typicalOf(m_workspace);
        m_workspace.revealIterations({typical, typical});
        m_workspace.keepIterations(std::pair(typical, typical));
    });
    connect(m_annotation, &QComboBox::activated, this, [this] {
        if (const std::string chosen = m_annotation->currentData().toString().toStdString();
            chosen != m_workspace.scene()->model().state.trim.annotation)
            m_workspace.apply({makeTrim({chosen, std::nullopt, std::nullopt})});
    });
    connect(m_preview, &QCheckBox::toggled, &workspace, &Workspace::setPreview);
    connect(m_strip, &IterationStrip::chosenChanged, this, &TrimBar::refreshKeepButton);
    connect(&workspace, &Workspace::changed, this, &TrimBar::refresh);
    connect(&workspace.wholeCheck(), &BackgroundCheck::changed, this, &TrimBar::refresh);
    refreshKeepButton();
}

void TrimBar::refreshKeepButton()
{
    const auto range = m_strip->chosen();
    m_keep->setEnabled(range.has_value());
    m_keep->setText(!range                          ? tr("Keep Chosen")
                    : range->first == range->second ? tr("Keep Iteration %1").arg(range->first)
                                                    : tr("Keep %1–%2").arg(range->first).arg(range->second));
}

void TrimBar::refresh()
{
    if (!m_workspace.scene())
        return;
    const RankScene& scene = *m_workspace.scene();
    const Iterations& iterations = *scene.model().iterations;
    const Trim& trim = scene.model().state.trim;
    const QString inUse = look::text(shortened(iterations.annotation));
    m_annotation->clear();
    m_annotation->addItem(inUse.isEmpty()           ? tr("one, the whole capture")
                          : trim.annotation.empty() ? tr("%1 (default)").arg(inUse)
                                                    : tr("the default"),
                          QString());
    for (const AnnotationCount& annotation :
         std::span(scene.annotations).first(std::min<std::size_t>(scene.annotations.size(), 100)))
        m_annotation->addItem(look::text(shortened(annotation.prefix) + " × " + grouped(annotation.count)),
                              look::text(annotation.prefix));
    if (m_annotation->findData(look::text(trim.annotation)) < 0)
        m_annotation->addItem(inUse, look::text(trim.annotation));
    m_annotation->setCurrentIndex(m_annotation->findData(look::text(trim.annotation)));

    const auto kept = std::ranges::count(scene.analysis->summary->iterations, true, &IterationSummary::kept);
    QString state = trim.times ? tr("%1 kept").arg(look::text(durationText(trim.times->second - trim.times->first)))
                               : tr("%1 of %2 kept").arg(kept).arg(iterations.list.size());
    m_cutEdges->setVisible(!scene.cutEdges.empty());
    m_cutEdges->setText(tr("%1 cut…").arg(look::text(counted(scene.cutEdges.size(), "edge"))));
    if (scene.keptTimes && scene.keptDeviceTimes && scene.keptDeviceTimes->second > scene.keptTimes->second)
        state += tr("; the device ends %1 after the host")
                     .arg(look::text(durationText(scene.keptDeviceTimes->second - scene.keptTimes->second)));
    m_state->setText(state);
    const Index typical = typicalOf(m_workspace);
    m_typical->setText(typical == none ? tr("Keep Typical") : tr("Keep Typical (%1)").arg(typical));
    m_typical->setEnabled(typical < iterations.list.size() && iterations.list.size() > 1);
    m_all->setEnabled(!trim.keepsAll());
    m_preview->setChecked(m_workspace.preview());
}

} // namespace tracemend
