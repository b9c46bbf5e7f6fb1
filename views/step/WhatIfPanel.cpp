#include "views/step/WhatIfPanel.h"
#include "views/common/Look.h"
#include <QBoxLayout>
#include <fmt/format.h>

namespace tracemend {
namespace {

WhatIf whatIfOf(const action::Scale& scale)
{
    return {fmt::format("{} takes {:g} times as long", printable(scale.selector.text()), scale.factor), scale};
}

/// Each rank that is drawn is in memory twice, so of a large job only the current one and the first few are.
std::vector<int> ranksToDraw(const Workspace& workspace)
{
    constexpr std::size_t mostRanks = 8;
    std::vector<int> ranks{workspace.rank()};
    for (const Document::Rank& rank : workspace.document()->ranks) {
        if (ranks.size() < mostRanks && rank.input->rank != workspace.rank() && rank.failure.empty())
            ranks.push_back(rank.input->rank);
    }
    return ranks;
}

} // namespace

WhatIfPanel::WhatIfPanel(Workspace& workspace)
    : m_workspace(workspace), m_model(new PagedModel({tr("What if (click one to draw it)"), tr("Step"), tr("Change"),
                                                      tr("Of the step"), tr("Then bound by")},
                                                     this)),
      m_view(makeTable(m_model, "whatIfs")), m_pattern(new QLineEdit), m_factor(new QDoubleSpinBox),
      m_matches(look::plainLabel()), m_keep(new QPushButton(tr("Keep as a Repair")))
{
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 4, 6, 4);
    layout->addWidget(m_view, 1);
    layout->addLayout(makeForm());

    onRowChosen(m_view, [this](std::size_t row) { choose(row); });
    connect(&workspace, &Workspace::changed, this, &WhatIfPanel::follow);
    connect(&workspace, &Workspace::opened, this, [this] {
        m_added.clear();
        m_basis.reset();
        follow();
    });
    for (const Worker* worker : {&m_counter, &m_completer, &m_predictor})
        connect(worker, &Worker::failed, &workspace, &Workspace::reportFailure);
}

QLayout* WhatIfPanel::makeForm()
{
    m_pattern->setObjectName("whatIfPattern");
    m_pattern->setPlaceholderText(tr("Another: *gemm*, or aten::mm@1"));
    m_pattern->setMaximumWidth(36 * fontMetrics().averageCharWidth());
    m_factor->setObjectName("whatIfFactor");
    m_factor->setPrefix(tr("time × "));
    m_factor->setRange(0, 1000);
    m_factor->setSingleStep(0.25);
    m_factor->setValue(0.5);
    m_matches->setObjectName("whatIfMatches");
    m_matches->setWordWrap(false);
    m_matches->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_keep->setObjectName("keepWhatIf");
    m_keep->setToolTip(tr("Until then, trying a change leaves the export as it is"));
    m_keep->setEnabled(false);
    auto* add = new QPushButton(tr("Try"));
    add->setObjectName("tryWhatIf");

    connect(m_pattern, &QLineEdit::textChanged, this, &WhatIfPanel::countMatches);
    connect(m_pattern, &QLineEdit::returnPressed, this, &WhatIfPanel::addEntered);
    connect(add, &QPushButton::clicked, this, &WhatIfPanel::addEntered);
    connect(m_keep, &QPushButton::clicked, this, [this] {
        const action::Scale scale = m_list.at(m_chosen - 1).scale;
        std::erase(m_added, scale);
        m_workspace.apply({makeScale(scale)});
    });

    auto* form = new QHBoxLayout;
    form->addWidget(m_pattern, 1);
    form->addWidget(m_factor);
    form->addWidget(add);
    form->addWidget(m_matches, 1);
    form->addWidget(m_keep);
    return form;
}

void WhatIfPanel::showEvent(QShowEvent* /*event*/)
{
    completeList();
}

void WhatIfPanel::follow()
{
    const DocumentPtr& document = m_workspace.document();
    if (!document || m_basis == std::pair(document->repairs, document->open))
        return;
    m_completer.cancel();
    m_predictor.cancel();
    m_chosen = 0;
    m_list.clear();
    m_basis.reset();
    if (!document->anyStale()) {
        m_basis = {document->repairs, document->open};
        m_list = listWhatIfs(document->diagnostics);
        std::ranges::transform(m_added, std::back_inserter(m_list), whatIfOf);
    }
    showList();
    completeList();
}

void WhatIfPanel::showList()
{
    const JobSteps& steps = m_workspace.document()->diagnostics.steps;
    std::vector<WhatIf> rows = m_list;
    const bool isChanged = std::ranges::any_of(m_workspace.document()->diagnostics.ranks, &RankSummary::overridden);
    const Nanos base = isChanged ? steps.predicted.value_or(0) : steps.measured;
    if (!m_basis || !steps.predicted)
        rows = {{m_basis ? "Nothing can be predicted: there is no step time, or the ranks cannot be run together"
                         : "The ranks are still being replayed"}};
    else
        rows.insert(rows.begin(), {isChanged ? "As it is, with the repairs" : "As measured", {}, PredictedStep{base}});

    m_model->setTable(rows.size(), [rows, base](std::size_t row) {
        const PredictedStep step = rows[row].step.value_or(PredictedStep());
        const Nanos change = rows[row].step ? step.time - base : 0;
        const bool changesNothing = row > 0 && rows[row].step && change == 0;
        return std::vector{TableCell::name(rows[row].title), TableCell::time(step.time),
                           changesNothing ? TableCell{tr("none"), 0} : TableCell::change(change),
                           TableCell::share(change == 0 ? 0 : static_cast<double>(change) / static_cast<double>(base)),
                           TableCell::name(step.bindingHost ? fmt::format("rank {}'s host", *step.bindingHost) : "")};
    });
    const QSignalBlocker notByTheUser(m_view->selectionModel());
    m_view->setCurrentIndex(m_model->reach(m_chosen));
    m_view->scrollTo(m_view->currentIndex());
    m_keep->setEnabled(m_chosen > 0);
}

void WhatIfPanel::completeList()
{
    const auto open = std::ranges::find_if(m_list, [](const WhatIf& each) { return !each.step; });
    if (open == m_list.end() || !isVisible())
        return;
    m_completer.start(
        [this, document = m_workspace.document(), scale = open->scale, at = open - m_list.begin()](Progress& progress) {
            return [this, at, step = predict(*document, scale, {}, progress).step] {
                m_list.begin()[at].step = step;
                showList();
                if (step)
                    completeList();
            };
        });
}

void WhatIfPanel::choose(std::size_t row)
{
    m_chosen = row;
    m_keep->setEnabled(row > 0);
    if (row == 0) {
        m_predictor.cancel();
        m_workspace.showOtherRun(nullptr);
        return;
    }
    m_predictor.start([this, document = m_workspace.document(), whatIf = m_list.at(row - 1),
                       ranks = ranksToDraw(m_workspace)](Progress& progress) {
        return [this, run = std::make_shared<const OtherRun>(predict(*document, whatIf.scale, ranks, progress).run)] {
            const bool isFirst = !m_workspace.otherRun();
            m_workspace.showOtherRun(run);
            if (const std::vector<Index>& kept = m_workspace.document()->diagnostics.steps.kept;
                isFirst && !kept.empty())
                m_workspace.revealIterations({kept.front(), kept.back()});
        };
    });
}

std::optional<action::Scale> WhatIfPanel::enteredScale() const
{
    try {
        return action::Scale{Selector::parse(m_pattern->text().trimmed().toStdString()), m_factor->value()};
    } catch (const Failure& failure) {
        m_matches->setText(m_pattern->text().isEmpty() ? QString() : look::sentence(failure.what()));
        return std::nullopt;
    }
}

void WhatIfPanel::countMatches()
{
    const std::optional<action::Scale> scale = enteredScale();
    if (!scale)
        return m_counter.cancel();
    m_counter.start([this, document = m_workspace.document(), scale = *scale](Progress& progress) {
        return [this, count = countScaled(*document, scale, progress)] {
            m_matches->setText(tr("Matches %1").arg(look::text(count)));
        };
    });
}

void WhatIfPanel::addEntered()
{
    const std::optional<action::Scale> scale = enteredScale();
    if (!scale || !m_basis || !m_workspace.document()->diagnostics.steps.predicted)
        return;
    m_added.push_back(*scale);
    m_list.push_back(whatIfOf(*scale));
    choose(m_list.size());
    showList();
    completeList();
}

} // namespace tracemend
