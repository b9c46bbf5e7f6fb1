#pragma once

#include "views/common/Look.h"

#include <QWidget>

namespace tracemend {

/// One line that says what the colours of a view mean.
class Legend : public QWidget {
public:
    Legend();

    void setSwatches(std::vector<look::Swatch> swatches);
    const std::vector<look::Swatch>& swatches() const { return m_swatches; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::vector<look::Swatch> m_swatches;
};

} // namespace tracemend
