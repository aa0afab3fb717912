#pragma once

#include "core/base/progress.h"

#include <QObject>

#include <functional>
#include <memory>

namespace graphtune {

/// Runs one piece of work at a time off the UI thread. Starting another cancels the one before and drops its result.
class Job : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;
    ~Job() override;

    /// `work` takes a Progress. `done` gets what it returns, on the UI thread.
    void start(const QString& title, auto work, auto done)
    {
        run(title, [work = std::move(work), done = std::move(done)](Progress& progress) -> Completion {
            auto result = std::make_shared<decltype(work(progress))>(work(progress));
            return [done, result] { done(std::move(*result)); };
        });
    }

    void cancel();
    bool isRunning() const { return m_progress != nullptr; }
    double done() const { return m_progress ? m_progress->done() : 0; }
    const QString& title() const { return m_title; }

signals:
    void runningChanged();
    void failed(const QString& message);

private:
    using Completion = std::function<void()>;

    void run(const QString& title, std::function<Completion(Progress&)> work);

    std::shared_ptr<Progress> m_progress;
    QString m_title;
};

} // namespace graphtune
