#pragma once

#include "core/present/RankScene.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QPushButton;

namespace tracemend {

/// A small form that makes one repair. OK is enabled only while its fields make a valid one.
class RepairDialog : public QDialog {
public:
    /// Only once the dialog has been accepted.
    Repair repair() const { return *read(); }

protected:
    RepairDialog(ScenePtr scene, std::vector<OpIndex> targets, const QString& title, const QString& hint,
                 QWidget* parent);

    virtual std::optional<Repair> read() const = 0;
    /// What read() needs of the fields, in words.
    virtual QString requirement() const = 0;
    QLineEdit* addField(const QString& label, const char* name, const std::string& value);
    /// For a selector, which at first matches the name of the selected op.
    QLineEdit* addPatternField();
    void showEvent(QShowEvent* event) override;
    void validate();

    const RankScene& scene() const { return *m_scene; }
    const std::vector<OpIndex>& targets() const { return m_targets; }
    QFormLayout& form() const { return *m_form; }

private:
    ScenePtr m_scene;
    std::vector<OpIndex> m_targets;
    QFormLayout* m_form;
    QLabel* m_fault;
    QPushButton* m_ok;
};

class TimeDialog : public RepairDialog {
public:
    TimeDialog(ScenePtr shown, std::vector<OpIndex> ops, QWidget* parent);

private:
    std::optional<Repair> read() const override;
    QString requirement() const override
    {
        return tr("Enter a start or a duration, as numbers. A duration cannot be negative.");
    }

    Nanos m_origin;
    QLineEdit* m_start;
    QLineEdit* m_duration;
};

class ClockDialog : public RepairDialog {
public:
    ClockDialog(ScenePtr shown, std::vector<OpIndex> ops, QWidget* parent);

private:
    std::optional<Repair> read() const override;
    QString requirement() const override { return tr("Enter the shift as a number."); }

    QLineEdit* m_shift;
};

class ScaleDialog : public RepairDialog {
public:
    ScaleDialog(ScenePtr shown, std::vector<OpIndex> ops, QWidget* parent);

    void makeRule(const std::string& pattern);

private:
    std::optional<Repair> read() const override;
    QString requirement() const override { return tr("Enter a factor from 0 on, and a name."); }

    QLineEdit* m_factor;
    QLineEdit* m_pattern;
};

class CommDialog : public RepairDialog {
public:
    CommDialog(ScenePtr shown, std::vector<OpIndex> ops, QWidget* parent);

    void makeRule(const std::string& pattern);

private:
    std::optional<Repair> read() const override;
    QString requirement() const override
    {
        return tr("The size and the peer must be whole numbers, from 0 on. A rule needs a type and a pattern.");
    }
    void showScope();

    QComboBox* m_type;
    QLineEdit* m_bytes;
    QLineEdit* m_group;
    QLineEdit* m_peer;
    QCheckBox* m_asRule;
    QLineEdit* m_pattern;
};

} // namespace tracemend
