#include "views/workspace/Autosave.h"

#include "core/base/OutputFile.h"
#include "views/common/Look.h"

#include <QDir>
#include <QStandardPaths>
#include <QUuid>

namespace tracemend {
namespace {

QString keyOf(const Identities& inputs)
{
    Fingerprint all;
    for (const InputIdentity& input : inputs)
        all.add(reinterpret_cast<const char*>(&input.fingerprint), sizeof input.fingerprint);
    return QString::number(all.crc64, 16);
}

} // namespace

Autosave::Autosave(const Identities& inputs)
    : m_folder(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/autosave"), m_key(keyOf(inputs)),
      m_path(m_folder + '/' + m_key + '-' + QUuid::createUuid().toString(QUuid::Id128) + ".json"),
      m_lock(m_path + ".lock")
{
    QDir().mkpath(m_folder);
    m_lock.tryLock();
}

std::optional<RepairsFile> Autosave::recover()
{
    for (const QFileInfo& left : QDir(m_folder).entryInfoList({m_key + "-*.json"}, QDir::Files, QDir::Time)) {
        QLockFile owner(left.filePath() + ".lock");
        owner.setStaleLockTime(0);
        if (!owner.tryLock())
            continue;
        RepairsFile file = RepairsFile::read(look::pathOf(left.filePath()));
        QFile::rename(left.filePath(), m_path);
        return file;
    }
    return std::nullopt;
}

void Autosave::store(const RepairsFile& file)
{
    writeFile(look::pathOf(m_path), file.text());
}

void Autosave::discard()
{
    QFile::remove(m_path);
}

} // namespace tracemend
