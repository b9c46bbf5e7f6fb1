#include "views/dialogs/PairingDialog.h"

#include "views/common/Look.h"

#include <QCheckBox>
#include <QDialogButtonBox>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>
#include <QSpinBox>

namespace tracemend {

PairingDialog::PairingDialog(const QString& message, std::vector<InputFile> files, QWidget* parent)
    : QDialog(parent), m_files(std::move(files))
{
    setWindowTitle(tr("Which Files Belong Together?"));
    setAttribute(Qt::WA_DeleteOnClose);
    resize(680, 340);
    QLabel* doubt = look::plainLabel(message);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Open | QDialogButtonBox::Cancel);
    const auto validate = [this, doubt, buttons] {
        bool pairs = false;
        try {
            pairs = !inputs().ranks.empty();
            doubt->setText(pairs ? tr("These pair up.") : tr("Choose at least one file."));
        } catch (const Failure& failure) {
            doubt->setText(look::text(failure.what()));
        }
        buttons->button(QDialogButtonBox::Open)->setEnabled(pairs);
    };
    auto* list = new QWidget;
    auto* grid = new QGridLayout(list);
    for (const InputFile& file : m_files) {
        auto* use = new QCheckBox(
            look::plainCaption(look::text(printable(file.path.filename().string()) + ", " + file.description)));
        auto* rank = new QSpinBox;
        use->setChecked(true);
        rank->setPrefix(tr("rank "));
        rank->setRange(0, 1'000'000);
        rank->setValue(file.rank.value_or(0));
        grid->addWidget(use, static_cast<int>(m_rows.size()), 0);
        grid->addWidget(rank, static_cast<int>(m_rows.size()), 1);
        m_rows.emplace_back(use, rank);
        connect(use, &QCheckBox::toggled, this, validate);
        connect(rank, &QSpinBox::valueChanged, this, validate);
    }
    grid->setColumnStretch(0, 1);
    grid->setRowStretch(grid->rowCount(), 1);
    auto* scroll = new QScrollArea;
    scroll->setWidget(list);
    scroll->setWidgetResizable(true);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(scroll, 1);
    layout->addWidget(doubt);
    layout->addWidget(buttons);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    validate();
}

Inputs PairingDialog::inputs() const
{
    std::vector<InputFile> chosen;
    for (std::size_t at = 0; at < m_files.size(); ++at) {
        if (m_rows[at].first->isChecked())
            chosen.emplace_back(m_files[at]).rank = m_rows[at].second->value();
    }
    return {groupByRank(chosen), {}};
}

} // namespace tracemend
