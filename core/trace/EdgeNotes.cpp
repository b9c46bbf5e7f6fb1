#include "core/trace/EdgeNotes.h"
#include <array>
#include <fmt/format.h>
#include <sstream>

namespace tracemend {
namespace {

constexpr std::array<std::string_view, 5> originWords = {"recorded", "program", "timing", "stored", "hand"};
static_assert(originWords.size() == static_cast<std::size_t>(EdgeOrigin::ByHand) + 1);

std::optional<EdgeKind> kindNamed(std::string_view name)
{
    for (std::size_t kind = 0; kind < edgeKindCount; ++kind) {
        if (name == describe(static_cast<EdgeKind>(kind)))
            return static_cast<EdgeKind>(kind);
    }
    return std::nullopt;
}

} // namespace

EdgeKind usualKind(bool control, EtTrack from, EtTrack to)
{
    if (to.isStream && !from.isStream)
        return EdgeKind::Launch;
    if (control)
        return EdgeKind::Call;
    if (from != to)
        return EdgeKind::Data;
    return to.isStream ? EdgeKind::StreamOrder : EdgeKind::ProgramOrder;
}

void appendEdgeNote(std::string& text, const EdgeNote& note)
{
    text += fmt::format("{}{}/{}/{}{}/{}", text.empty() ? "" : ";", describe(note.kind),
                        originWords[static_cast<std::size_t>(note.origin)], note.from.isStream ? 's' : 't',
                        note.from.number, note.lead);
}

std::vector<EdgeNote> parseEdgeNotes(std::string_view text)
{
    std::vector<EdgeNote> notes;
    std::istringstream list{std::string(text)};
    for (std::string entry; std::getline(list, entry, ';');) {
        std::istringstream fields(entry);
        std::string kindName;
        std::string originName;
        char sort = 0;
        char slash = 0;
        EdgeNote note;
        std::getline(fields, kindName, '/');
        std::getline(fields, originName, '/');
        fields >> sort >> note.from.number >> slash >> note.lead;
        const std::optional<EdgeKind> kind = kindNamed(kindName);
        const auto* origin = std::ranges::find(originWords, originName);
        if (!fields || !kind || origin == originWords.end())
            continue;
        note.kind = *kind;
        note.origin = static_cast<EdgeOrigin>(origin - originWords.begin());
        note.from.isStream = sort == 's';
        notes.push_back(note);
    }
    return notes;
}

} // namespace tracemend
