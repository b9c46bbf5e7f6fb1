#include "core/present/StepChoice.h"

namespace tracemend {

ChosenStep chooseStep(const Document& document, const StepChoice& choice, int usualRank, Progress& progress)
{
    RepairsFile repairs{{}, document.repairs};
    JobOptions options = document.jobOptions();
    options.rank = choice.rank;
    if (choice.iteration)
        repairs.repairs.push_back(
            makeTrim({document.part().annotation, IterationRange(*choice.iteration, *choice.iteration)}));
    else
        options.part = document.part();

    const int shown = choice.rank.value_or(document.find(usualRank) ? usualRank : document.ranks.front().input->rank);
    AnalysisPtr analysis;
    options.inspect = [&](const AnalysisPtr& each) {
        if (each->summary->rank == shown)
            analysis = each;
    };
    ChosenStep step{profileStep(*document.inputs, std::move(repairs), options, progress)};

    const ScenePtr earlier = document.scene(shown);
    const bool isSameTrace = earlier && earlier->model().trace == analysis->model->trace;
    step.scene = makeScene(analysis, isSameTrace ? earlier : nullptr, progress);
    for (const IterationSummary& each : analysis->summary->iterations) {
        if (!each.kept || !each.step.timed())
            continue;
        if (step.begin == noTime)
            step.begin = each.iteration.begin == noTime ? each.step.begin : each.iteration.begin;
        step.end = each.step.end;
    }
    return step;
}

std::vector<OpIndex> opsOfRow(const Model& model, const std::string& name)
{
    std::unordered_map<NameId, bool> known;
    const auto isNamed = [&](OpIndex op) {
        const auto [entry, isNew] = known.try_emplace(model.state.ops[op].name);
        if (isNew)
            entry->second = kindNameOf(model, op) == name;
        return entry->second && !model.state.ops[op].isRoot();
    };
    std::vector<OpIndex> ops;
    for (OpIndex index{0}; index < model.state.ops.size(); ++index) {
        const Op& op = model.state.ops[index];
        if (model.scope.kept(index) && (isNamed(index) || (op.onDevice() && op.parent != none && isNamed(op.parent))))
            ops.push_back(index);
    }
    return ops;
}

} // namespace tracemend
