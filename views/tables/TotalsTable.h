#pragma once

#include "core/present/NameTotals.h"
#include "views/common/PagedModel.h"

namespace tracemend {

using NameTotals = std::shared_ptr<const std::vector<NameTotal>>;

PagedModel* makeTotalsModel(QObject* parent);
std::vector<TableCell> cellsOf(const RankScene& scene, const NameTotal& total);
void showTotals(PagedModel& model, const ScenePtr& scene, const NameTotals& totals);

} // namespace tracemend
