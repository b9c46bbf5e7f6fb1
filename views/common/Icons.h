#pragma once

#include <QIcon>

#include <cstdint>

namespace tracemend {

enum class Icon : std::uint8_t { Open, Save, Undo, Redo, NextProblem, FixAll, ShowAll, Compare, Export };

/// A line drawing in the colour of the text, whatever the theme.
QIcon toolIcon(Icon icon);

} // namespace tracemend
