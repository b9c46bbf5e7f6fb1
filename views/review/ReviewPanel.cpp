#include "views/review/ReviewPanel.h"

#include "core/base/Format.h"
#include "views/common/Look.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QTreeView>

namespace tracemend {

ReviewPanel::ReviewPanel(Workspace& workspace)
    : m_workspace(workspace), m_title(look::plainLabel({}, true)), m_remark(look::plainLabel()),
      m_model(new PagedModel({tr("What changes"), tr("Before"), tr("After")}, this)),
      m_view(makeTable(m_model, "changes")), m_apply(new QPushButton)
{
    m_apply->setObjectName("applyReviewed");
    m_remark->setObjectName("reviewRemark");
    m_view->header()->setSectionResizeMode(QHeaderView::Stretch);
    m_view->setTextElideMode(Qt::ElideMiddle);
    for (QLabel* label : {m_title, m_remark})
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* close = new QPushButton(tr("Close"));
    close->setObjectName("closeReview");

    auto* buttons = new QHBoxLayout;
    buttons->addWidget(m_remark, 1);
    buttons->addWidget(m_apply);
    buttons->addWidget(close);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 0, 6, 4);
    layout->setSpacing(3);
    layout->addWidget(m_title);
    layout->addWidget(m_view, 1);
    layout->addLayout(buttons);

    const auto dismiss = [this] {
        m_worker.cancel();
        m_workspace.selection().setReview(nullptr);
    };
    connect(close, &QPushButton::clicked, this, dismiss);
    connect(&workspace, &Workspace::historyChanged, this, dismiss);
    connect(&workspace, &Workspace::replaced, this, dismiss);
    connect(&workspace.selection(), &Selection::problemChanged, this, dismiss);
    connect(&workspace.selection(), &Selection::reviewChanged, this, &ReviewPanel::list);
    connect(m_apply, &QPushButton::clicked, this, &ReviewPanel::apply);
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (const ReviewPtr review = m_workspace.selection().review(); review && index.isValid())
            m_workspace.selection().select({review->changes()[static_cast<std::size_t>(index.row())].op}, true);
    });
    connect(&m_worker, &Worker::failed, &workspace, &Workspace::reportFailure);
}

void ReviewPanel::reviewSuggestion(const Repairs& repairs)
{
    m_isSuggestion = true;
    m_row.reset();
    const std::string title = repairs.size() == 1 ? printable(repairs[0].label) : counted(repairs.size(), "repair");
    start(tr("Suggested: %1").arg(look::text(title)),
          [trace = m_workspace.scene()->model().trace, base = m_workspace.repairs(), repairs] {
              return Review(trace, base, repairs);
          });
}

void ReviewPanel::reviewRepair(std::size_t row)
{
    const Repairs& all = m_workspace.repairs();
    Repair repair = all[row];
    m_isSuggestion = false;
    m_row = repair.enabled ? std::optional(row) : std::nullopt;
    repair.enabled = true;
    start(look::text(printable(repair.label)),
          [trace = m_workspace.scene()->model().trace,
           base = Repairs(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(row)),
           repair] { return Review(trace, base, {repair}); });
}

void ReviewPanel::reviewTrim()
{
    m_isSuggestion = false;
    m_row.reset();
    start(tr("Edges from what the trim leaves out to what it keeps"),
          [scene = m_workspace.scene()] { return Review(*scene); });
}

void ReviewPanel::start(const QString& title, std::function<Review()> makeReview)
{
    m_title->setText(title);
    m_apply->setEnabled(false);
    m_worker.start([this, makeReview = std::move(makeReview)](Progress&) {
        return [this, review = std::make_shared<const Review>(makeReview())] {
            m_workspace.selection().setReview(review);
        };
    });
}

void ReviewPanel::list()
{
    const ReviewPtr review = m_workspace.selection().review();
    m_unticked.clear();
    if (!review)
        return m_model->clear();

    const bool hasBoxes = review->isDivisible() && (m_isSuggestion || m_row);
    const auto tick = [this](std::size_t row, bool ticked) {
        if (ticked)
            m_unticked.erase(row);
        else
            m_unticked.insert(row);
        m_view->viewport()->update();
        updateButton();
    };
    m_model->setCheckable(hasBoxes ? std::function<void(std::size_t, bool)>(tick) : nullptr);
    m_model->setRows(review->changes().size(), [this, review, hasBoxes](std::size_t row, int column, int role) {
        if (role == Qt::CheckStateRole && column == 0 && hasBoxes)
            return QVariant(static_cast<int>(m_unticked.contains(row) ? Qt::Unchecked : Qt::Checked));
        if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
            return QVariant();
        const Review::Words words = review->wordsOf(review->changes()[row]);
        const QString text =
            look::text(std::array{words.what, words.before, words.after}[static_cast<std::size_t>(column)]);
        return QVariant(role == Qt::DisplayRole ? text : look::plainTip(text));
    });
    m_remark->setText(look::text(review->remark()) +
                      (hasBoxes && m_model->total() > 0 ? tr("Untick what should stay as it is.") : QString()));
    m_view->setCurrentIndex(m_model->index(0, 0));
    m_apply->setVisible(m_isSuggestion || hasBoxes);
    updateButton();
}

void ReviewPanel::updateButton()
{
    const std::size_t all = m_model->total();
    const std::size_t ticked = all - m_unticked.size();
    m_apply->setEnabled(m_isSuggestion ? ticked > 0 || all == 0 : !m_unticked.empty());
    if (m_isSuggestion && ticked == all)
        m_apply->setText(tr("Apply"));
    else
        m_apply->setText((m_isSuggestion ? tr("Apply %1 of %2") : tr("Keep %1 of %2")).arg(ticked).arg(all));
}

void ReviewPanel::apply()
{
    const Repairs repairs = m_workspace.selection().review()->repairsWithout(m_unticked);
    if (m_row)
        m_workspace.replaceRepair(*m_row, repairs);
    else
        m_workspace.apply(repairs);
}

} // namespace tracemend
