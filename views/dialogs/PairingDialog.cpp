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
namespace {

Path commonFolder(const std::vector<InputFile>& files)
{
    Path folder = files.front().path.parent_path();
    for (const InputFile& file : files) {
        while (folder.has_relative_path() && std::ranges::mismatch(folder, file.path).in1 != folder.end())
            folder = folder.parent_path();
    }
    return folder;
}

} // namespace

PairingDialog::PairingDialog(const AmbiguousInputs& ambiguous, QWidget* parent)
    : QDialog(parent), m_files(ambiguous.files())
{
    setWindowTitle(tr("Which Files Belong Together?"));
    setAttribute(Qt::WA_DeleteOnClose);
    resize(680, 340);
    QLabel* doubt = look::plainLabel();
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
        const auto isNamesake = [&](const InputFile& other) {
            return other.path != file.path && other.path.filename() == file.path.filename();
        };
        const Path name = std::ranges::any_of(m_files, isNamesake) ? file.path.lexically_relative(commonFolder(m_files))
                                                                   : file.path.filename();
        auto* use = new QCheckBox(look::plainCaption(look::text(printable(name.string()) + ", " + file.description)));
        auto* rank = new QSpinBox;
        use->setChecked(m_rows.size() + ambiguous.passedOver() < m_files.size());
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
