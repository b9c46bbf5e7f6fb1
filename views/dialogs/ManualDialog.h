#pragma once

#include <QDialog>

namespace tracemend {

/// The manual, which is built into the program. It deletes itself when closed.
class ManualDialog : public QDialog {
public:
    explicit ManualDialog(QWidget* parent);
};

} // namespace tracemend
