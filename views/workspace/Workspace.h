#pragma once

#include "core/present/Document.h"
#include "core/present/OtherRun.h"
#include "views/workspace/Activity.h"
#include "views/workspace/Autosave.h"
#include "views/workspace/BackgroundCheck.h"
#include "views/workspace/History.h"
#include "views/workspace/Selection.h"

namespace tracemend {

/// The open document, its history and the one selection. Views read from here and ask for repairs here; all the
/// work happens off the UI thread, and each result replaces the document whole.
class Workspace : public QObject {
    Q_OBJECT
public:
    Workspace();
    ~Workspace() override;

    /// The document that is open stays until the new one has its first rank.
    void open(std::function<Inputs()> findInputs);
    void open(const std::vector<Path>& paths);
    Activity& activity() { return m_activity; }

    const DocumentPtr& document() const { return m_document; }
    int rank() const { return m_rank; }
    /// Of the current rank. Null until something is open.
    const ScenePtr& scene() const { return m_scene; }
    void setRank(int rank);
    /// Makes a rank the current one and opens some of its iterations, and then goes on.
    void onceShown(int rank, std::optional<IterationRange> open, const std::function<void()>& goOn);
    /// Ranks that the timeline shows beside the current one.
    const std::set<int>& comparedRanks() const { return m_compared; }
    void compareRank(int rank, bool shown);
    enum class Comparison { None, Communication, AllTracks };
    /// Shows all ranks, or none but the current one.
    void compareAll(Comparison comparison);
    /// Whether the other ranks show only their tracks that communicate.
    bool comparesCommunication() const { return m_comparesCommunication; }
    /// Shows a transfer on the ranks that took part, and selects it on the one that came last.
    void showTransfer(const MeasuredCollective& transfer);

    /// What the timeline draws beside the document. Null if there is nothing; any repair ends it.
    const OtherRunPtr& otherRun() const { return m_otherRun; }
    void showOtherRun(OtherRunPtr run);
    const BackgroundCheck& wholeCheck() const { return m_wholeCheck; }

    const Repairs& repairs() const { return m_history.repairs(); }
    const History& history() const { return m_history; }
    void undo() { m_history.undo(); }
    void redo() { m_history.redo(); }
    /// The repairs are checked first. If they would close a cycle, they are refused and closesCycle() is sent.
    void apply(const Repairs& added);
    void applyAnyway(const History::Steps& steps);
    /// Keeps these iterations, or all, under the annotation in use.
    void keepIterations(std::optional<std::pair<Index, Index>> iterations);
    /// Opens them if the capture is read in part, and frames both their host work and their device work.
    void revealIterations(std::pair<Index, Index> range);
    /// Checked for cycles like apply().
    void setEnabled(std::size_t repair, bool enabled);
    /// Puts other repairs, or none, in the place of one.
    void replaceRepair(std::size_t repair, const Repairs& replacements);
    void fixAll();
    bool hasUnsavedRepairs() const { return repairs() != m_saved; }
    RepairsFile repairsFile() const;
    /// Both throw Failure.
    void saveRepairs(const Path& path);
    void loadRepairs(const Path& path);
    void discardUnsaved();

    Selection& selection() { return m_selection; }
    const Selection& selection() const { return m_selection; }
    /// Makes the op's rank the current one. If that rank was being compared, the two ranks trade places.
    void selectInRank(int rank, OpIndex op);
    /// Of all ranks, errors first.
    const std::vector<const Problem*>& problems() const { return m_problems; }

    bool preview() const { return m_preview; }
    void setPreview(bool preview);

    /// How a view tells the user something. They send failed() and noticed(), which the window shows.
    void reportFailure(const QString& message);
    void notify(const QString& message);

Q_SIGNALS:
    /// Another document or another rank: views start afresh. changed() follows.
    void replaced();
    /// The files have been told apart, and are now being read.
    void loading(const tracemend::Inputs& inputs);
    void opened();
    void changed();
    void otherRunChanged();
    void iterationsRevealed();
    void historyChanged();
    void closesCycle(const QString& warning, const tracemend::History::Steps& refused);
    void failed(const QString& message);
    void noticed(const QString& message);
    void ambiguous(const tracemend::AmbiguousInputs& doubt);

private:
    void followHistory();
    void autosave();
    void refresh();
    void adopt(DocumentPtr document);
    void installOrAsk(DocumentPtr document, const QString& warning);
    void install(DocumentPtr document);
    void listProblems();
    void frameIterations(IterationRange range);
    void onCancel();
    void onFailure(Activity::Kind kind, const QString& message);
    void returnToShownRanks();
    bool viewsAreBehind() const;

    DocumentPtr m_document;
    ScenePtr m_scene;
    int m_rank = 0;
    int m_wantedRank = 0;
    std::set<int> m_compared;
    bool m_comparesCommunication = false;
    std::optional<IterationRange> m_wantedOpen; ///< Until they are.
    OtherRunPtr m_otherRun;
    History m_history;
    Repairs m_saved;
    std::map<int, Identities> m_otherInputs; ///< Of the ranks that loaded repairs name.
    std::unique_ptr<Autosave> m_autosave;

    std::vector<const Problem*> m_problems;
    Selection m_selection;
    bool m_preview = false;

    BackgroundCheck m_wholeCheck;
    Activity m_activity; ///< Last, so that its job stops before the other members go.
};

} // namespace tracemend
