#pragma once

#include <QDialog>

namespace tracemend {

/// Plain text to read, search and copy. It deletes itself when closed.
class TextDialog : public QDialog {
public:
    TextDialog(const QString& title, const QString& text, QWidget* parent);
};

} // namespace tracemend
