#pragma once

#include "views/common/Legend.h"
#include "views/timeline/TimelineView.h"

class QMenu;

namespace tracemend {

/// The timeline with its legend, and the controls for its colours and its tracks.
class TimelinePanel : public QWidget {
    Q_OBJECT

public:
    TimelinePanel(Workspace& workspace, RepairActions& repairs);

    TimelineView* view() const { return m_view; }
    /// For the caller to place.
    QWidget* makeControls();

protected:
    void changeEvent(QEvent* event) override;

private:
    void updateLegend();
    void listTracks(QMenu& menu);

    Workspace& m_workspace;
    TimelineView* m_view;
    Legend* m_legend;
};

} // namespace tracemend
