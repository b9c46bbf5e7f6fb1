#include "views/step/ComparePanel.h"
#include "core/base/Format.h"
#include <QBoxLayout>
#include <QFileDialog>
#include <QMenu>

namespace tracemend {

StepChoice ComparePanel::Side::choice() const
{
    StepChoice chosen;
    if (rank->currentIndex() > 0)
        chosen.rank = rank->currentData().toInt();
    if (iteration->value() >= 0)
        chosen.iteration = iteration->value();
    return chosen;
}

void ComparePanel::Side::offer(const Document& document)
{
    const QSignalBlocker quietRank(rank);
    const QSignalBlocker quietIteration(iteration);
    rank->clear();
    rank->addItem(tr("all ranks"));
    for (const Document::Rank& each : document.ranks)
        rank->addItem(tr("rank %1").arg(each.input->rank), each.input->rank);
    rank->setVisible(document.ranks.size() > 1);
    iteration->setRange(-1, static_cast<int>(document.ranks.front().summary->iterations.size()) - 1);
    iteration->setValue(-1);
}

ComparePanel::ComparePanel(Workspace& workspace)
    : m_workspace(workspace), m_run(new QPushButton), m_heading(look::plainLabel()), m_chart(new StepChart),
      m_legend(new Legend), m_model(new PagedModel({tr("Operator"), tr("Change"), tr("Host A"), tr("Host B"),
                                                    tr("Device A"), tr("Device B"), tr("Calls A"), tr("Calls B")},
                                                   this))
{
    m_heading->setObjectName("comparedSteps");
    m_heading->setWordWrap(false);
    m_heading->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_chart->setObjectName("compareChart");
    m_chart->setFixedHeight(2 * fontMetrics().height() + 4);
    QTreeView* view = makeSortedTable(m_model, "changedOperators");

    auto* bars = new QVBoxLayout;
    bars->setSpacing(0);
    bars->addWidget(m_chart);
    bars->addWidget(m_legend);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 3, 6, 3);
    layout->setSpacing(2);
    layout->addLayout(makeControls());
    layout->addLayout(bars);
    layout->addWidget(view, 1);

    onRowChosen(view, [this](std::size_t row) { draw(m_rows[row].name); });
    connect(&workspace, &Workspace::opened, this, [this] {
        m_sides[0].offer(*m_workspace.document());
        reset();
    });
    connect(&workspace, &Workspace::changed, this, [this] {
        if (m_compared && m_workspace.document()->repairs != *m_compared) {
            m_sides[0].iteration->setMaximum(static_cast<int>(m_workspace.scene()->model().iterations->list.size()) -
                                             1);
            refresh();
        }
    });
    connect(&m_worker, &Worker::failed, this, [this](const QString& message) {
        m_heading->setText(tr("Not compared"));
        m_workspace.reportFailure(message);
    });
}

QLayout* ComparePanel::makeControls()
{
    auto* menu = new QMenu(m_run);
    menu->addAction(tr("This Run"), this, &ComparePanel::reset);
    const auto open = [this](const QStringList& names) {
        std::vector<Path> paths;
        std::ranges::transform(names, std::back_inserter(paths), look::pathOf);
        if (!paths.empty() && !paths[0].empty())
            openOther(paths);
    };
    menu->addAction(tr("Other Files…"), this,
                    [this, open] { open(QFileDialog::getOpenFileNames(this, tr("Traces to Compare With"))); });
    menu->addAction(tr("Another Folder…"), this,
                    [this, open] { open({QFileDialog::getExistingDirectory(this, tr("Folder to Compare With"))}); });
    m_run->setMenu(menu);

    auto* controls = new QHBoxLayout;
    for (const QString letter : {"A", "B"}) {
        Side& side = m_sides[letter == "A" ? 0 : 1];
        side.rank = new QComboBox;
        side.rank->setObjectName("rank" + letter);
        side.iteration = new QSpinBox;
        side.iteration->setObjectName("iteration" + letter);
        side.iteration->setPrefix(tr("iteration "));
        side.iteration->setSpecialValueText(tr("kept steps"));
        side.iteration->setKeyboardTracking(false);
        connect(side.rank, &QComboBox::currentIndexChanged, this, &ComparePanel::refresh);
        connect(side.iteration, &QSpinBox::valueChanged, this, &ComparePanel::refresh);
        controls->addWidget(look::plainLabel(letter, true));
        if (letter == "B")
            controls->addWidget(m_run);
        controls->addWidget(side.rank);
        controls->addWidget(side.iteration);
    }
    controls->addWidget(m_heading, 1);
    return controls;
}

void ComparePanel::showEvent(QShowEvent* /*event*/)
{
    if (!m_compared && m_workspace.document())
        refresh();
}

void ComparePanel::reset()
{
    m_other.reset();
    m_run->setText(tr("this run"));
    m_sides[1].offer(*m_workspace.document());
    refresh();
}

void ComparePanel::openOther(const std::vector<Path>& paths)
{
    m_heading->setText(tr("Reading…"));
    m_worker.start([this, paths](Progress& progress) {
        const Document empty = newDocument(findInputs(paths));
        return [this, paths,
                other = std::make_shared<const Document>(
                    advance(empty, {{}, {empty.ranks.front().input->rank}}, progress))] {
            m_other = other;
            m_run->setText(look::plainCaption(look::text(shortened(paths[0].filename().string(), 16))));
            m_sides[1].offer(*other);
            refresh();
        };
    });
}

void ComparePanel::refresh()
{
    m_worker.cancel();
    m_compared.reset();
    m_model->clear();
    m_chart->setBars({});
    m_legend->setSwatches({});
    m_sides[0].step = m_sides[1].step = {};
    if (!isVisible())
        return;
    m_workspace.showOtherRun(nullptr);
    m_compared = m_workspace.document()->repairs;
    if (!m_other && m_sides[0].choice() == m_sides[1].choice())
        return m_heading->setText(tr("Choose another run, rank or iteration for B."));

    m_heading->setText(tr("Comparing…"));
    m_worker.start([this, own = m_workspace.document(), other = m_other, a = m_sides[0].choice(),
                    b = m_sides[1].choice(), rank = m_workspace.rank()](Progress& progress) {
        const ChosenStep first = chooseStep(*own, a, rank, progress);
        const ChosenStep next = chooseStep(other ? *other : *own, b, rank, progress);
        return [this, first, next, comparison = compare(first.profile, next.profile)] {
            m_sides[0].step = first;
            m_sides[1].step = next;
            showComparison(comparison);
            draw("");
        };
    });
}

void ComparePanel::showComparison(const Comparison& comparison)
{
    const auto& [a, b] = comparison.sides;
    QString heading = tr("Step: %1, %2").arg(look::text(durationText(a.step)), look::text(durationText(b.step)));
    if (a.step != b.step)
        heading += look::text(" (" + changeText(b.step - a.step) + ')');
    if (!a.errors.empty() || !b.errors.empty())
        heading += tr(". Errors remain in %1").arg(a.errors.empty() ? "B" : "A");
    m_heading->setText(heading);
    m_heading->setToolTip(heading);
    m_chart->setBars({{"A", a.parts}, {"B", b.parts}});
    std::vector<look::Swatch> swatches = m_chart->swatches();
    for (look::Swatch& swatch : swatches) {
        if (swatch.text == describe(StepPart::Transfer) && !(a.knowsWaiting && b.knowsWaiting))
            swatch.text = tr("transfer and waiting");
    }
    m_legend->setSwatches(std::move(swatches));

    m_rows = comparison.operators;
    m_model->setTable(m_rows.size(), [this](std::size_t row) {
        const auto& [inA, inB] = m_rows[row].times;
        return std::vector{TableCell::name(m_rows[row].name), TableCell::change(m_rows[row].change()),
                           TableCell::time(inA.host),         TableCell::time(inB.host),
                           TableCell::time(inA.device),       TableCell::time(inB.device),
                           TableCell::count(inA.count),       TableCell::count(inB.count)};
    });
}

void ComparePanel::draw(const std::string& name)
{
    const ChosenStep& a = m_sides[0].step;
    const ChosenStep& b = m_sides[1].step;
    const int rank = a.scene->trace().rank;
    OtherRun::Rank beside{b.scene, rank, a.begin - b.begin};
    beside.selected.resize(b.scene->marks.size());
    for (const OpIndex op : name.empty() ? std::vector<OpIndex>() : opsOfRow(b.scene->model(), name))
        beside.selected[op] = true;

    // The places of ops are those of one reading, so A's hold only once the same iterations are open.
    const std::optional<IterationRange> read = a.scene->analysis->summary->iterationsRead;
    const auto show = [this, run = std::make_shared<const OtherRun>(OtherRun{"A", "B", {beside}}),
                       ops = name.empty() ? std::vector<OpIndex>() : opsOfRow(a.scene->model(), name), begin = a.begin,
                       end = std::max(a.end, b.end + beside.offset), frames = name.empty()] {
        m_workspace.showOtherRun(run);
        m_workspace.selection().select(ops);
        if (frames && begin != noTime)
            m_workspace.selection().revealTime(begin, end);
    };
    m_workspace.onceShown(rank, read, show);
}

} // namespace tracemend
