#pragma once

#include "core/repair/RepairsFile.h"

#include <QLockFile>
#include <QString>

namespace tracemend {

/// Keeps one window's unsaved repairs on disk, under the fingerprint of its first rank. A lock tells the file of a
/// window that is still open from one that a crash left behind.
class Autosave {
public:
    explicit Autosave(const Identities& inputs);

    /// What the last window that did not close left for these inputs. This one takes it over.
    std::optional<RepairsFile> recover();
    /// On the disk when it returns. Throws Failure.
    void store(const RepairsFile& file);
    void discard();

private:
    QString m_folder;
    QString m_key;
    QString m_path;
    QLockFile m_lock;
};

} // namespace tracemend
