#pragma once

#include "core/import/files/Pairing.h"

#include <QDialog>

class QCheckBox;
class QSpinBox;

namespace tracemend {

/// Lets the user say which of some traces to open, and the rank of each. It is accepted only once they pair.
class PairingDialog : public QDialog {
public:
    PairingDialog(const AmbiguousInputs& ambiguous, QWidget* parent);

    /// Throws AmbiguousInputs.
    Inputs inputs() const;

private:
    std::vector<InputFile> m_files;
    std::vector<std::pair<QCheckBox*, QSpinBox*>> m_rows;
};

} // namespace tracemend
