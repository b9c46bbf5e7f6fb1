#include "views/tables/TotalsTable.h"

namespace tracemend {

PagedModel* makeTotalsModel(QObject* parent)
{
    return new PagedModel({QObject::tr("Name"), QObject::tr("Count"), QObject::tr("Self"), QObject::tr("Device"),
                           QObject::tr("Share"), QObject::tr("Total"), QObject::tr("Mean"), QObject::tr("Maximum")},
                          parent);
}

std::vector<TableCell> cellsOf(const RankScene& scene, const NameTotal& total)
{
    const std::string& name = scene.trace().names[total.name];
    return {TableCell::name(total.shapes.empty() ? name : shortened(name, 40) + ": " + total.shapes),
            TableCell::count(static_cast<double>(total.count())),
            TableCell::time(total.own.host),
            TableCell::time(total.own.device),
            TableCell::share(total.share),
            TableCell::time(total.total),
            TableCell::time(total.total / static_cast<Nanos>(total.count())),
            TableCell::time(total.longest)};
}

void showTotals(PagedModel& model, const ScenePtr& scene, const NameTotals& totals)
{
    model.setTable(totals->size(), [scene, totals](std::size_t row) { return cellsOf(*scene, (*totals)[row]); });
}

} // namespace tracemend
