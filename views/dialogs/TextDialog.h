#pragma once

#include <QDialog>

class QBoxLayout;
class QLabel;
class QPlainTextEdit;
class QPushButton;

namespace tracemend {

/// Plain text to read, search and copy. It deletes itself when closed.
class TextDialog : public QDialog {
public:
    TextDialog(const QString& title, const QString& text, QWidget* parent);

protected:
    /// The search has reached the end of the text. By default it goes on from the top.
    virtual void findBeyondEnd(const QString& wanted);
    /// Selects the first match, or says that there is none.
    void findFromTop(const QString& wanted);
    void setText(const QString& text);
    /// Shows a line under the text; none if it is empty.
    void setStatus(const QString& status);
    QBoxLayout& bar() { return *m_bar; }
    QPushButton& copyButton() { return *m_copy; }

private:
    QString m_text;
    QPlainTextEdit* m_view;
    QPushButton* m_copy;
    QLabel* m_status;
    QBoxLayout* m_bar;
};

} // namespace tracemend
