#pragma once

#include "ui/window/start_page.h"
#include "ui/window/workspace.h"

class QStackedWidget;

namespace graphtune {

/// The start page, or one document. Opening a second document opens a second window.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    void openFile(const QString& path);
    void run(SessionOptions options);
    void runDemo(const std::vector<std::string>& arguments = {});

    /// Null on the start page.
    Workspace* workspace() const { return m_workspace; }
    Banner& banner() const { return *m_banner; }
    bool isLoading() const { return m_loading.isRunning(); }

protected:
    void closeEvent(QCloseEvent* event) override;

private:
    void createActions();
    MainWindow& freeWindow();
    void start(SessionOptions options, bool isDemo);
    void runForm(const LaunchForm& form);
    void openSample();
    void browse();
    void saveAs();
    void setDocument(std::unique_ptr<Document> document);
    /// Calls `then` once no program of this window is running, or the user has chosen to leave it running.
    void afterLeavingProgram(const std::function<void()>& then);
    void refreshState();

    Job m_loading;
    Job m_saving;
    Banner* m_banner;
    QStackedWidget* m_pages;
    Workspace* m_workspace = nullptr;
    QToolBar* m_toolBar = nullptr;
    QLabel* m_state;
    QString m_savedAs;
    /// Each action that needs a document, with when it can be used.
    std::vector<std::pair<QAction*, std::function<bool(Document&)>>> m_documentActions;
};

} // namespace graphtune
