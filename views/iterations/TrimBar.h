#pragma once

#include "views/iterations/IterationStrip.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QPushButton;

namespace tracemend {

/// The iteration strip, with the controls that choose the marking annotation and the trim.
class TrimBar : public QWidget {
    Q_OBJECT
public:
    explicit TrimBar(Workspace& workspace);

Q_SIGNALS:
    void cutEdgesRequested();

private:
    void refresh();
    void refreshKeepButton();

    Workspace& m_workspace;
    IterationStrip* m_strip;
    QComboBox* m_annotation;
    QLabel* m_state;
    QPushButton* m_cutEdges;
    QPushButton* m_keep;
    QPushButton* m_typical;
    QPushButton* m_all;
    QCheckBox* m_preview;
};

} // namespace tracemend
