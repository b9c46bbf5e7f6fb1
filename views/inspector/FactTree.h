#pragma once

#include "core/present/Description.h"

#include <QTreeWidget>

namespace tracemend {

/// Facts as a tree that expands, in which each op is a link. A section that the user opens or closes stays so.
class FactTree : public QTreeWidget {
    Q_OBJECT

public:
    FactTree();

    void setFacts(const Facts& facts);

Q_SIGNALS:
    void opChosen(tracemend::OpIndex op);

private:
    void addFacts(QTreeWidgetItem* parent, const Facts& facts);

    std::map<QString, bool> m_opened; ///< By the label of a section.
};

} // namespace tracemend
