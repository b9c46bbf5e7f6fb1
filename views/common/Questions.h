#pragma once

#include "core/base/Source.h"

#include <QString>

#include <functional>
#include <vector>

class QWidget;

namespace tracemend {

struct Question {
    QString title;
    QString text;
    QString yes;         ///< The caption of the button that goes on,
    const char* yesName; ///< and its object name.
};

/// Asks without blocking. Cancel is the default.
void ask(QWidget* parent, const Question& question, const std::function<void()>& goOn);

/// Goes on at once if none of the files is there, and else asks first.
void askBeforeReplacing(QWidget* parent, const std::vector<Path>& paths, const std::function<void()>& goOn);

} // namespace tracemend
